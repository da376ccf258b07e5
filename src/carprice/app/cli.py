"""The `carprice` command. It hands over to a module of commands/, and words any failure."""

import io
import os
import sys
import traceback
from argparse import ArgumentParser
from collections.abc import Sequence

from carprice import __version__
from carprice.app.commands import (
    add,
    check,
    compare,
    curve,
    explain,
    fetch,
    init,
    predict,
    quote,
    repeat,
    report,
    serve,
    upgrade,
    use,
)
from carprice.app.terminal import warn
from carprice.base.errors import InputError
from carprice.base.process import keep_blas_to_one_thread

COMMANDS = (
    init,
    use,
    add,
    fetch,
    upgrade,
    predict,
    explain,
    curve,
    quote,
    check,
    compare,
    repeat,
    report,
    serve,
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    keep_blas_to_one_thread()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    # argparse leaves over the key=value words that follow an option.
    args, rest = parser.parse_known_args(argv)
    if rest and ("words" not in args or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(map(repr, rest))}")
    args.words = getattr(args, "words", []) + rest
    failure = getattr(args, "error_status", None) or 1  # a gate keeps 1 for its own answer
    try:
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        warn(f"error: {error}")
        return failure
    except OSError as error:
        place = error.filename2 or error.filename
        warn(f"error: {f'{place}: ' if place else ''}{error.strerror or error}")
        return failure
    except ModuleNotFoundError as error:
        warn(f"error: this command needs {error.name}; install carprice with its dependencies")
        return failure
    except Exception:
        if failure == 1:
            raise
        traceback.print_exc()
        return failure
    return status


def _parser() -> ArgumentParser:
    parser = ArgumentParser("carprice", description="Turn a table of prices into a price model.")
    parser.add_argument("--version", action="version", version=f"carprice {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name, summary = command.__name__.rpartition(".")[2], command.__doc__
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=command.run)
        command.add_arguments(added)
    return parser
