"""Jinja as text to be read, for SQL files and for dbt. Nothing in here runs a template."""
