"""The command line: reads arguments, runs commands, and prints what they give."""
