"""Brings a worktree's work onto the user's branch: put on the tip, measured there, and then committed."""
