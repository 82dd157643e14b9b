"""What the user's own task orders. A shortcut that it orders is allowed, and named for review."""
