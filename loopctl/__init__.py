"""The referee for coding agents in a loop."""

__version__ = "0.2.0"
