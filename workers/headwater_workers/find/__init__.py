"""The job that searches the sources for given values."""
