"""Workers fetch and parse, in this process, in child processes or on Ray."""
