"""What `init` finds in a repository, and how it adds that to the project context."""
