project:
  name: "Paper Lantern Books"

tech_stack:
  language: "JavaScript, on Node 20"

conventions:
  test_command: "cucumber-js --format message:reports/cucumber.ndjson"

uclens:
  platform: web
  test_reports: ["reports/cucumber.ndjson"]
