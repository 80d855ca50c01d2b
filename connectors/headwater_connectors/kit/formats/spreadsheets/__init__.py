"""Workbooks: a table for each sheet that holds anything."""
