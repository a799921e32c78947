"""A module for each thing that a user can ask, shared by the editor and the command line."""
