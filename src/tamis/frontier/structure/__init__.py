"""Learning how sites are laid out, from how their links turn out."""
