"""`loopctl run --jobs N`: the runner hands each iteration to a process of its own, in a worktree."""
