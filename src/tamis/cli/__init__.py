"""The command line: thin calls to `Collection`."""
