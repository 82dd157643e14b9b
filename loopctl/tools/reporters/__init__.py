"""Reporters that are loaded into the project's own test runner, and how they get there."""
