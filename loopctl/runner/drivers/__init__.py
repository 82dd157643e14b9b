"""One small driver for each agent program."""
