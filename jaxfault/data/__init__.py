"""Public sets, users' files and the simulated rig, as recordings."""
