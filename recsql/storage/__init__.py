"""What a database holds, and every write to it."""
