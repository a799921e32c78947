"""The agent that finds which of a team's own tests prove a scenario."""
