"""Timing each stage on this machine, against this machine's ceilings."""
