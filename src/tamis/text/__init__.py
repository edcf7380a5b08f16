"""Words, terms, stop words and languages."""
