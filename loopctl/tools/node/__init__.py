"""Node's test scripts, and the runners that they start: jest and vitest."""
