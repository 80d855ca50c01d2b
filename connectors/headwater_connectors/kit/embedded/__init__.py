"""Opening the files of embedded databases, for their connectors and the file readers."""
