"""Pages in and out: import and export."""
