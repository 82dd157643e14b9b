"""`loopctl merge`: lands the commits of a --worktree loop on the branch that its worktree was made from."""
