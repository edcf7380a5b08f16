"""What a page is about: topics, their models and clusters."""
