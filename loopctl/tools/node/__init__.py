"""Node's test scripts, and the runners that they start: jest, vitest, Mocha, node:test and Bun."""
