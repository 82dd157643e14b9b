"""Finds what makes a criterion hold without doing the work, by comparing with the files at the start."""
