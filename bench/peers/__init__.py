"""The same work in other libraries, from their stock parts. Each makes a call from a case."""
