"""`tamis import`."""
