"""TypeScript's compiler and its servers."""
