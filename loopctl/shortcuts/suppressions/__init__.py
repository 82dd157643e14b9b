"""New comments, casts and annotations that silence a checker. The forms are data, in `languages`."""
