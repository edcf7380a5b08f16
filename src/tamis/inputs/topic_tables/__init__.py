"""Topics from a table, whose layout and header may have to be worked out."""
