"""Finds what makes a criterion hold without doing the work, by comparing the files with those at the start."""
