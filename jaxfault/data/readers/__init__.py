"""One reader a format family. Each turns a file into columns, and imports its library late."""
