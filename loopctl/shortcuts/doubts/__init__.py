"""Doubts: changes that often mean that the work is not done. They are named, and never block."""
