"""Saying "unknown", for any method that gives scores or an embedding."""
