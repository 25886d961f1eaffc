"""Making networks in stock Flax layers fast, by replacing their slow steps as they are traced."""
