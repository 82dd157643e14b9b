"""A second agent that may only read. It reviews claims, and explains diffs."""
