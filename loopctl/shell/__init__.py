"""Reads shell command lines, without running them."""
