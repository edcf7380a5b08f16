"""Pages in bulk: import, export, and categorizing files."""
