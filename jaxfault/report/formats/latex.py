"""The whole report as a LaTeX document of its own."""

import textwrap
from collections.abc import Iterable, Iterator

from jaxfault.report.formats.latex_text import escaped
from jaxfault.report.tables.table import Section, Table

_LINE_CHARACTERS = 92
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs}
\begin{document}"""


def latex(sections: Iterable[Section]) -> str:
    lines = [_PREAMBLE]
    for section in sections:
        lines += ["", rf"\section*{{{escaped(section.title)}}}"]
        for table in section.tables:
            for index, block in enumerate(table.blocks(_LINE_CHARACTERS)):
                lines += _float(block, ", continued" if index else "")
        lines.append(r"\clearpage")
    return "\n".join([*lines, r"\end{document}", ""])


def _float(table: Table, continued: str) -> Iterator[str]:
    yield from ("", r"\begin{table}[!ht]", r"\centering\small")
    yield rf"\caption{{{escaped(table.title)}{continued}}}\smallskip"
    yield rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}"
    yield r"\toprule"
    yield " & ".join(map(_heading, table.columns, table.widths())) + r" \\"
    for index, row in enumerate(table.rows):
        if index == 0 or (table.ends_in_mean and index == len(table.rows) - 1):
            yield r"\midrule"
        yield " & ".join(map(escaped, row)) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}", r"\par\smallskip")
    yield rf"\parbox{{\linewidth}}{{\footnotesize\raggedright {escaped(table.caption)}}}"
    yield r"\end{table}"


def _heading(text: str, width: int) -> str:
    lines = textwrap.wrap(text, width + 3, break_long_words=False, break_on_hyphens=False)
    stacked = r"\\".join(map(escaped, lines))
    return rf"\shortstack[r]{{{stacked}}}" if len(lines) > 1 else stacked
