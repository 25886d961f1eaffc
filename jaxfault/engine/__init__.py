"""The one training loop, and the placing of fits on cores and GPUs."""
