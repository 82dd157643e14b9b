"""Generates the command reference and the JSON Schemas in docs/."""
