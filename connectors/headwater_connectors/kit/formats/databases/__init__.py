"""Database files and dumps."""
