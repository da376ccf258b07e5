"""Serve prices over HTTP, with a page to try them."""

from argparse import ArgumentParser, Namespace

from carprice.app.commands.options import add_model
from carprice.base.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    """The address, and who may see training rows."""
    option = parser.add_argument
    option("--host", default="127.0.0.1", help="default: %(default)s")
    option("--port", type=int, default=8000, help="default: %(default)s")
    option("--share-comparables", action="store_true", help="show training rows without the token")
    add_model(parser)


def run(args: Namespace) -> None:
    """Serve until interrupted."""
    if not 0 <= args.port < 2**16:
        raise InputError(f"--port is {args.port}; give a number from 0 to 65535")
    from carprice.app.service import serve

    serve(args.model, args.host, args.port, args.share_comparables)
