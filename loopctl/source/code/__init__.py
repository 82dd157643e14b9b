"""Reads what a file's code does and leaves undone: its functions, TODOs, handlers and branches."""
