"""From a body to its text, links and fingerprints."""
