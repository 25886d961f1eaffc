"""A report's figures, and the pictures that stand alone."""
