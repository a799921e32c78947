"""One function for each user command, shared by the editor and the command line."""
