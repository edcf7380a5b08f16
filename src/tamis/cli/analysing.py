"""The commands that analyse a collection."""
