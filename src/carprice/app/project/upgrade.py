"""`carprice upgrade`: bring a project's own files up to date with the installed carprice."""

import re
from pathlib import Path

from msgspec.structs import replace

from carprice.app.pipeline_files import link_installed
from carprice.app.project import template
from carprice.app.project.arrivals import unused
from carprice.app.project.params_file import render
from carprice.app.project.recipes import last_recipe
from carprice.app.terminal import say
from carprice.base.errors import InputError
from carprice.base.params import parse_params
from carprice.base.writes import write_bytes

# What the stages of version 0.1.0 handed each other, and no stage reads.
RETIRED = (".table", ".arrays")
CONFIG = ".dvc/config"


def upgrade(project: Path) -> None:
    """Every file is copied before it is changed. A pipeline of this version keeps its edits."""
    if not (version := template.project_version(project)):
        raise InputError("this dvc.yaml was not made by `carprice init`, so nothing is upgraded")
    text = (project / "params.yaml").read_bytes()
    params = parse_params(text, "params.yaml")
    if not re.search(rb"\bplaceholders *:", text):
        rule = last_recipe(text, params).data.placeholders  # the course removes no row
        params = replace(params, data=replace(params.data, placeholders=rule))
    new = {"params.yaml": render(params, {}, text)}
    if version != template.pipeline_version():
        new |= template.project_files()
    old = {name: (project / name).read_bytes() for name in new if (project / name).exists()}
    if CONFIG in old:  # it holds the user's remotes
        new[CONFIG] = template.with_offline_plots(old[CONFIG])
    for name in (old.keys() - {CONFIG}) & {*template.DOT_FILES}:  # ignore files only gain lines
        lines = old[name].splitlines()
        lines += [line for line in new[name].splitlines() if line not in lines]
        new[name] = b"\n".join(lines) + b"\n"
    changed = [name for name in new if new[name] != old.get(name)]
    copies = unused(project / "before_upgrade")
    for name in old.keys() & changed:
        write_bytes(copies / f"{name}.old", old[name])  # renamed, or DVC would find two pipelines
    # dvc.yaml holds the version, so it goes last, and a broken upgrade can be run again.
    for name in sorted(changed, key="dvc.yaml".__eq__):
        write_bytes(project / name, new[name])
        say(f"Wrote {name}" + f"; the earlier one is {copies / name}.old" * (name in old))
    for path in project.glob("data/interim/*"):
        if path.suffix in RETIRED and "dvc.yaml" in changed:
            path.unlink()
    link_installed(project)
    say("Carry over any edits of yours from those copies." if changed else "Nothing to update.")
    say("Next: dvc repro")
