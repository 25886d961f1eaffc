"""Arguments, progress and messages. Commands import what they need late, so --help is instant."""

import sys

import typer

from jaxfault.cli import benchmarking, data, diagnosing, profiling
from jaxfault.cli.output import say
from jaxfault.errors import InputError
from jaxfault.garbage import collect_seldom

app = typer.Typer(
    help="Benchmark bearing fault diagnosis methods, and run them on your own recordings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(benchmarking.run)
app.command()(benchmarking.report)
app.command("list")(benchmarking.list_all)
app.command()(data.inspect)
app.command()(diagnosing.fit)
app.command()(diagnosing.predict)
app.command()(diagnosing.learn)
app.command()(profiling.profile)
app.add_typer(data.app, name="data")


def main() -> None:
    collect_seldom()
    try:
        app(prog_name="jaxfault")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:  # a full disk, or a folder that cannot be written
        where = f"{error.filename}: " if error.filename else ""
        say(f"Error: {where}{error.strerror or error}. Mend that, and give the command again.")
        sys.exit(2)
