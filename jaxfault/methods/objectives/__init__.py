"""What a network is trained to do. Any objective goes with any network."""
