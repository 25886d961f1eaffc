"""The same work in other libraries, from their stock parts. Each takes a case and returns a call."""
