"""Reads what tools print or write into findings and test results."""
