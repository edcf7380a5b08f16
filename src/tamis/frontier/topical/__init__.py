"""Scoring links by topic."""
