"""A small web on loopback, to try Tamis with no network."""
