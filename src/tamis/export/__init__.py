"""`tamis export`, and the files that it writes."""
