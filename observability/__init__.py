"""What the servers tell their operators: logs, and metrics."""
