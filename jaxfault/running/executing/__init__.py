"""Training and testing planned fits: on this machine's cores, its GPUs, or a cluster."""
