"""Running git, and reading a repository with it."""
