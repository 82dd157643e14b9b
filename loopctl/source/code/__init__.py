"""Reads what a file's code does and leaves undone: its functions, TODOs, handlers and branches.

Patterns here are plain strings, so that a Stop compiles only those that it needs.
"""
