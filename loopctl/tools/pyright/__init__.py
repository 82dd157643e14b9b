"""Python's type checker pyright."""
