"""Keeping a collection fresh: `tamis refresh`, `changes` and `prune`."""
