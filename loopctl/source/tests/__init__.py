"""Reads the tests in a project's source: their names, assertions, skips and helpers."""
