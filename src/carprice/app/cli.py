"""The `carprice` command. Each command imports what it needs, so that `--help` is instant."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from carprice.app.terminal import say, warn
from carprice.base.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    # argparse leaves over the key=value words that follow an option.
    args, rest = parser.parse_known_args(argv)
    if rest and ("words" not in args or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(map(repr, rest))}")
    args.words = getattr(args, "words", []) + rest
    try:
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        warn(f"error: {error}")
        return 1
    except OSError as error:
        place = error.filename2 or error.filename
        warn(f"error: {f'{place}: ' if place else ''}{error.strerror or error}")
        return 1
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser("carprice", description="Turn a table of prices into a price model.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Namespace], None], summary: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run)
        return added

    init = command("init", _init, "make a new DVC project for your own table")
    init.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    use = command("use", _use, "switch this project's recipe, table, or both")
    use.add_argument("recipe", nargs="?", metavar="RECIPE", help="default or course")
    for each, absent in ((init, "the synthetic sample"), (use, "the current one")):
        option = each.add_argument
        option("--data", type=Path, metavar="FILE", help=f"the table (default: {absent})")
        option("--target", metavar="COLUMN", help="the column of prices")
        option("--decimal-mark", choices=["point", "comma"], help="if 1.234 is ambiguous")
        option("--date-order", choices=["day_first", "month_first"], help="if 1/2/24 is ambiguous")

    fetch = command("fetch", _fetch, "download the public car table and make it the data")
    fetch.add_argument("--url", help="a mirror of the table")

    predict = command("predict", _predict, "price a whole file, or one car")
    predict.add_argument("words", nargs="+", metavar="FILE|KEY=VALUE")
    predict.add_argument("--output", type=Path, metavar="FILE", help=".csv, .xlsx or .parquet")
    explain = command("explain", _explain, "show why one car gets its price")
    explain.add_argument("words", nargs="+", metavar="KEY=VALUE")
    for each in (predict, explain):
        each.add_argument("--json", action="store_true", help="print one car's result as JSON")

    report = command("report", _report, "write the HTML report")
    report.add_argument("--output", type=Path, default="report.html", metavar="FILE")

    serve = command("serve", _serve, "serve prices over HTTP, with a page to try them")
    serve.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument(
        "--share-comparables", action="store_true", help="serve training rows beyond loopback too"
    )
    for each in (predict, explain, serve):
        each.add_argument(
            "--model", type=Path, default="models/model.json", help="default: %(default)s"
        )
    return parser


def _spellings(args: Namespace) -> dict[str, str | None]:
    return {"decimal_marks": args.decimal_mark, "date_orders": args.date_order}


def _init(args: Namespace) -> None:
    from carprice.app.project.init import init

    init(args.folder, args.data, args.target, _spellings(args))


def _use(args: Namespace) -> None:
    from carprice.app.project.use import use

    if not (args.recipe or args.data or args.target):
        raise InputError("nothing to switch; name a recipe, give --data FILE, or both")
    use(Path(), args.recipe, args.data, args.target, _spellings(args))


def _fetch(args: Namespace) -> None:
    from carprice.app.project.fetch import URL, fetch

    fetch(Path(), args.url or URL)


def _predict(args: Namespace) -> None:
    first = args.words[0]
    if len(args.words) == 1 and ("=" not in first or os.path.exists(first)):  # noqa: PTH110
        if args.json:
            raise InputError("--json is for one car; a file comes back as CSV, xlsx or Parquet")
        from carprice.app.commands.price_file import price_file

        price_file(args.model, Path(first), args.output)
    elif args.output:
        raise InputError("--output is for a file; give one FILE, or use --json for one car")
    else:
        from carprice.app.commands.one_car import predict

        predict(args.model, args.words, args.json)


def _explain(args: Namespace) -> None:
    from carprice.app.commands.one_car import explain

    explain(args.model, args.words, args.json)


def _report(args: Namespace) -> None:
    from carprice.app.report import write_report

    write_report(Path(), args.output)
    say(f"Wrote {args.output}.")


def _serve(args: Namespace) -> None:
    if not 0 <= args.port < 2**16:
        raise InputError(f"--port is {args.port}; give a number from 0 to 65535")
    from carprice.app.service import serve

    serve(args.model, args.host, args.port, args.share_comparables)
