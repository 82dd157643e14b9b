"""The `tests` kind: a test that no longer runs, is skipped, or has lost its assertions."""
