"""The user's settings: flags and files."""
