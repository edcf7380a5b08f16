"""The links that wait to be fetched, and the choice of the next one."""
