"""Change detection: telling news from counters, timestamps, adverts and furniture."""
