"""What happened in a loop, read back from its journal, its events and its snapshots."""
