"""The `headwater` command: one module for each group of commands."""
