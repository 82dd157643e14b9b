"""For each tool: where its settings are, which files they take in, and which way is weaker."""
