"""Flax networks and their layers. No training and no I/O."""
