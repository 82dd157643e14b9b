"""`loopctl watch`: a screen for a terminal, and plain lines for a pipe."""
