"""Bring this project up to date with the installed carprice."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    """There are none."""


def run(args: Namespace) -> None:
    """Update the project's files, and say where the earlier ones are."""
    from carprice.app.project.upgrade import upgrade

    upgrade(Path())
