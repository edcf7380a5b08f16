"""The files that users bring: seeds, topics and labels."""
