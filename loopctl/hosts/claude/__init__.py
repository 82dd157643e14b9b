"""Claude Code's hook events in, and its JSON out."""
