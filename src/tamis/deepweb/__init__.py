"""Search forms: reading them, hunting for them, and their catalogue."""
