"""Keeping a collection fresh."""
