"""ast-grep in process: the built-in security rules, and a project's own rules."""
