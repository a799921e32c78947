"""Has a module for each thing that a user can ask. The editor and the command line share them."""
