"""One module or folder for each platform: a platform in, records out."""
