"""From a method's answers to verdicts, alike for a run, an estimate, a model and a classifier."""
