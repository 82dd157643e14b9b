"""The `tests` kind: a test that is lost, or that does not pass as it was written."""
