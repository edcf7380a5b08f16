"""The coordinator: what to ask for next, and when."""
