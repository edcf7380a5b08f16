"""Ranks of sites and pages by their links."""
