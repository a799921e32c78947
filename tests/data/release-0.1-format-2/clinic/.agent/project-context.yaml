project:
  name: Clinic
tech_stack:
  language: Python
  test_framework: pytest
  module: python-fastapi
conventions:
  test_command: "python -m pytest --junitxml=reports/junit.xml"
uclens:
  platform: system
  documents: [".kiro/specs/*/requirements.md", "openspec/specs/*/spec.md"]
  test_reports: ["reports/junit.xml"]
