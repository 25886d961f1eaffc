"""HTML from the templates beside this file, and a run as a notebook shows it."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from jaxfault.report.summary import leading_sections, troubles
from jaxfault.results.run import Run


def filled(template: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("jaxfault.report.formats", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template(template).render(values)


def notebook_view(run: Run) -> str:
    return filled("notebook.html", sections=leading_sections(run), troubles=troubles(run))
