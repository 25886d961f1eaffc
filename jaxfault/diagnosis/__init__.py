"""Saved models: fitting one, teaching it a new fault, and asking it for verdicts."""
