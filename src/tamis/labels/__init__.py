"""Giving pages their topics: `tamis categorize`, `teach` and `evaluate`."""
