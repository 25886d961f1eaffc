"""A JAX benchmark suite for bearing fault diagnosis."""
