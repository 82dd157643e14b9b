"""The project's tests: finding their command, running it, and reading a result for each test."""
