"""Arguments, progress and messages. Commands import what they need late, so --help is instant."""

import sys
from typing import Annotated

import typer

from jaxfault.cli import benchmarking, data, fitting, predicting, profiling, reporting
from jaxfault.cli.output import say
from jaxfault.common.errors import InputError
from jaxfault.common.garbage import collect_seldom
from jaxfault.common.signals import stopping_quietly

app = typer.Typer(
    help="Benchmark bearing fault diagnosis methods, and run them on your own recordings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"jaxfault {version('jaxfault')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


app.command()(benchmarking.run)
app.command()(reporting.report)
app.command("list")(benchmarking.list_all)
app.command()(data.inspect)
app.command()(fitting.fit)
app.command()(predicting.predict)
app.command()(fitting.learn)
app.command()(profiling.profile)
app.add_typer(data.app, name="data")


def main() -> None:
    collect_seldom()
    try:
        with stopping_quietly():
            app(prog_name="jaxfault")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:  # a full disk, or a folder that cannot be written
        where = f"{error.filename}: " if error.filename else ""
        say(f"Error: {where}{error.strerror or error}. Mend that, and give the command again.")
        sys.exit(2)
