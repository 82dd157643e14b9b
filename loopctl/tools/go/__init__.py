"""Go's compiler, vet and tests."""
