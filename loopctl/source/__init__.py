"""Reads a project's source and settings files: languages, imports, globs. It knows no tool."""
