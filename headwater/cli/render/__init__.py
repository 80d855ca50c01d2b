"""The API's replies in, lines of text out. Nothing here fetches or prints."""
