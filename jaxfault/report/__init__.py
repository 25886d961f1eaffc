"""Terminal, Markdown, LaTeX and HTML reports, and their figures."""
