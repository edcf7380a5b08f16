"""PDF and office files, which are read in a process of their own."""
