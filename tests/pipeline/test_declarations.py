"""dvc.yaml and the files around it say what the code really does."""

import re

import grimp
import pytest
import yaml

from carprice.base.params import Params
from projects import ROOT, STAGES, Project

PIPELINE = yaml.safe_load((ROOT / "dvc.yaml").read_text())


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph("carprice", "stages", cache_dir=None)


@pytest.mark.parametrize("stage", STAGES)
def test_deps_are_the_code_that_a_stage_imports(stage, imports):
    used = imports.find_upstream_modules(f"stages.{stage}") | {f"stages.{stage}", "stages.__init__"}
    expected = {
        f"${{library}}/{parts[1]}" if parts[0] == "carprice" else f"stages/{parts[1]}.py"
        for parts in (module.split(".") for module in used)
        if len(parts) > 1
    }
    declared = PIPELINE["stages"][stage]
    assert {dep for dep in declared["deps"] if dep.startswith(("${lib", "stages/"))} == expected
    assert declared["cmd"] == f"python -m stages.{stage}"


@pytest.mark.parametrize("stage", STAGES)
def test_params_are_the_sections_that_a_stage_reads(stage):
    read = re.findall(r"(?<![.\w])params\.(\w+)", (ROOT / f"stages/{stage}.py").read_text())
    assert set(PIPELINE["stages"][stage]["params"]) == set(read)


def test_every_section_belongs_to_a_stage():
    declared = {section for stage in PIPELINE["stages"].values() for section in stage["params"]}
    assert declared == set(Params.__struct_fields__)


def test_every_stage_has_a_cached_output_so_that_a_fresh_clone_runs_it():
    assert list(PIPELINE["stages"]) == STAGES
    for stage in PIPELINE["stages"].values():
        assert any(isinstance(output, str) for output in stage["outs"])


def test_dvc_neither_reports_usage_nor_checks_for_updates(trained):
    settings = trained.run("dvc config --list").split()
    assert {"core.analytics=false", "core.check_update=false"} <= set(settings)


def test_make_works_in_an_unpacked_zip_without_activation(project: Project):
    project.run("rm -rf .git")
    (project / ".venv/bin").mkdir(parents=True)
    (project / ".venv/.installed").touch()
    stand_in = project / ".venv/bin/dvc"
    stand_in.write_text('#!/bin/sh\ngit rev-parse --git-dir && echo "first: ${PATH%%:*}"\n')
    stand_in.chmod(0o755)
    assert f".git\nfirst: {project / '.venv/bin'}\n" in project.run("make")
