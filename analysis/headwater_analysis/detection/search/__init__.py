"""Searching for given values, in whatever spelling."""
