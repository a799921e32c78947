"""Stand-ins for the world outside uclens, shared by the tests."""
