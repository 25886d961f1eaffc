"""From a request to the fits that it needs, with every check made and nothing trained."""
