"""Documents and messages. Their text labels the file as a whole, with a page or a place."""
