"""A small made-up shop, whose card numbers leak into an export."""
