"""One file a method: features, model, loss and decision."""
