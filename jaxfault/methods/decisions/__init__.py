"""From a window's embedding to a score for each class."""
