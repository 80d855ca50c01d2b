"""Speed on an estate of 100,000 assets and 1,000,000 column edges, and on a tenth of that."""
