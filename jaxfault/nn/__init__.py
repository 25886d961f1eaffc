"""Flax networks in stock layers. No training and no I/O."""
