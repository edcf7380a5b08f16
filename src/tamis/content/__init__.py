"""From a body to its text, links and fingerprints."""

# Raise this when a body would give other text, language, terms, links or metadata than before.
# Stored pages are then read again from their bodies.
READER = 2
