"""The life of a loop. Nothing else writes its state."""
