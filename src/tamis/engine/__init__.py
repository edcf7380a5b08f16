"""The loop that sees each request through: manners, retries, walls and the record."""
