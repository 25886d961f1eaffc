"""The terminal, Markdown, LaTeX and HTML."""
