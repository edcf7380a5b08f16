"""The collection's SQLite file."""
