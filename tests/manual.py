"""The code on the manual's pages, so that tests run what a reader would type."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def code_on(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def commands_on(page):
    """Each as a list of words."""
    return [shlex.split(line) for line in code_on(page, "sh").replace("\\\n", "").splitlines()]
