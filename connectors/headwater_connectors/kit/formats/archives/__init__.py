"""Archives. Each member is read as a file of its own."""
