"""Reads Python, TypeScript and JavaScript, and works out which file imports which."""
