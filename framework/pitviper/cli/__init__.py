"""The command line. Command modules import the heavy parts only when they run."""

import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from pitviper.errors import PitviperError, is_out_of_memory, printable, redact
from pitviper.utils.console import discard, log_to_console

log = logging.getLogger(__name__)

# Each is a module of this package with a function called `command`.
_COMMANDS = (
    "demo",
    "detect",
    "watch",
    "train",
    "eval",
    "compare",
    "register",
    "bench",
    "check",
    "recipes",
    "plugins",
    "new-plugin",
)
_USER_MISTAKE = 2


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # A usage error repeats the arguments, and typer prints it itself.
            if hasattr(error, "format_message") and hasattr(error, "message"):
                error.message = printable(redact(error.message))
            raise


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser keeps an option's last value, which would leave an input unread."""
        given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            is_input = (option.metavar or "").startswith(("SOURCE", "FILE"))
            if is_input and not option.multiple and given.count(option) > 1:
                ctx.fail(f"{option.opts[0]} is given more than once, and takes one value.")
        return super().parse_args(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pitviper {version('pitviper')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def run(arguments: Sequence[str]) -> int:
    """Run one command and give its exit code."""
    log_to_console()
    app = typer.Typer(
        cls=_Commands,
        help="Find people in thermal and thermal-plus-visible imagery.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_root)
    for name in _COMMANDS:
        module = import_module(f"pitviper.cli.{name.replace('-', '_')}")
        app.command(name, cls=_Command)(module.command)
    try:
        typer.main.get_command(app).main(list(arguments), "pitviper")
    except SystemExit as end:
        # typer exits with 1 when the reader of standard output has gone, as after `| head`.
        if isinstance(end.__context__, BrokenPipeError):
            discard(sys.stdout.fileno())
            return 0
        return end.code if isinstance(end.code, int) else 1
    except PitviperError as error:
        log.error(error)
        return _USER_MISTAKE
    except Exception as error:
        if is_out_of_memory(error):
            log.error("Out of memory. Use fewer --threads or --jobs, or smaller or fewer frames.")
        elif isinstance(error, OSError):
            log.error(PitviperError(str(error)))
        else:
            raise
        return _USER_MISTAKE
    return 0


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(run(sys.argv[1:]))
