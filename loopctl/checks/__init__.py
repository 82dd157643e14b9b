"""Measures. Every check gives `Measured` or `Unavailable`, and never guesses."""
