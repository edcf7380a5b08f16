"""Fetching and running the models that tell what words mean."""
