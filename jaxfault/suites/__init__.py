"""Suites: the built-in TOML files, and the reading of anyone's."""
