"""One process for each project, which keeps its language servers warm. It is only a cache."""
