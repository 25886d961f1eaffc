"""Methods, each made of a view, a network, an objective, a decision and a rejector."""
