"""A report's tables, as plain text for any format."""
