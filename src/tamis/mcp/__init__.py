"""`tamis mcp`: the collection as tools for an assistant."""
