"""The user's own say in which pages are kept: patterns, plug-ins and removal."""
