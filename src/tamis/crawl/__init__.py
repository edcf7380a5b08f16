"""`tamis crawl`."""
