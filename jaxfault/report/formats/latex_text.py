"""Plain text as LaTeX that needs no package, and how wide it will be set."""

import re

from jaxfault.report.tables.table import Best, Quoted, with_arrows

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # \\ would take them as options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\UseTextSymbol{T1}{\textquotedbl}",  # LaTeX's default encoding lacks it
        "–": r"\textendash{}",
        "−": "$-$",
        "+": "$+$",
        "±": r"\textpm{}",
        "→": r"$\rightarrow$",
        "Δ": r"$\Delta$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
    }
)
# In ems of Times, rounded up. Any other character is half an em, or three quarters if a capital.
_EMS = {
    character: ems
    for characters, ems in {
        " .,": 0.25,
        "ijlt:/": 0.28,
        "fr-[]()": 0.34,
        "±=": 0.57,
        "mw+−%&<>Δ": 0.85,
        "MW→": 1.0,
    }.items()
    for character in characters
}


def escaped(text: str) -> str:
    plain = re.sub(r"([-,])(?=\1)", r"\1{}", with_arrows(text).translate(_ESCAPES))  # no ligatures
    if isinstance(text, Best):
        return rf"\textbf{{{plain}}}"
    return rf"\textit{{{plain}}}" if isinstance(text, Quoted) else plain


def ems(text: str) -> float:
    return sum(_EMS.get(each, 0.75 if each.isupper() else 0.5) for each in with_arrows(text))
