"""The run folder, metrics and statistics."""
