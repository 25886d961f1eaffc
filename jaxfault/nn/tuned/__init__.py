"""The two papers' networks, in layers that are tuned by hand."""
