"""carprice installed outside the checkout. The other packages are borrowed, so this is offline."""

import os
import sys
import sysconfig
import tarfile
import venv
import zipfile

from projects import STAGES, Project, append_comment, stages_run, write_sample

PIP_INSTALL = "python -m pip install --no-deps --no-build-isolation --no-index --ignore-installed"


def install(folder, requirement):
    """A shell in `folder` with a new environment active, and that environment's carprice."""
    venv.create(folder / "env", symlinks=True)
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    path = f"{folder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"
    shell = Project(folder, PATH=path, PYTHONPATH="")
    shell.run(PIP_INSTALL, "--no-cache-dir", requirement)
    assert str(packages) in shell.run("python -c 'import carprice; print(carprice.__file__)'")
    return shell, packages / "carprice"


def train_and_price(project):
    project.run("carprice use course")
    assert project.repro() == ["environment", "library", *STAGES]
    project.run("dvc status -q")
    price = project.run("carprice predict year=2015 engine_hp=200")
    assert price.startswith("Price: ")
    return price


def test_from_a_wheel_with_sharing_and_upgrades(project, tmp_path):
    (project / "secret notes.txt").write_text("not for the sdist")
    project.run(f"'{sys.executable}' -m build --no-isolation --outdir", tmp_path)
    (sdist,), (wheel,) = tmp_path.glob("*.tar.gz"), tmp_path.glob("*.whl")
    with tarfile.open(sdist) as archive:
        packed = "\n".join(archive.getnames())
    assert not any(part in packed for part in ("secret", "/cache/", "/cars.csv", "model.json"))
    with zipfile.ZipFile(wheel) as archive:
        assert not any(name.endswith(("/dvc.yaml", ".pyc")) for name in archive.namelist())

    shell, library = install(tmp_path, wheel)
    shell.run(
        "carprice init", "my $cars", "--target", "msrp", "--data", write_sample(shell / "a b")
    )
    mine = Project(shell / "my $cars", **shell.variables)
    price = train_and_price(mine)
    mine.commit()
    tried = mine.run("dvc exp run --temp -S tune.lambda_grid=[5]")
    assert stages_run(tried) == ["environment", "tune_lambda", "train_final", "evaluate_test"]
    assert "data/interim" not in mine.run("git log --all --name-only")

    mine.run("dvc remote add --default shared", tmp_path / "remote")
    mine.commit()
    mine.run("dvc push")
    mine.run("git clone .", tmp_path / "clone")
    clone = Project(tmp_path / "clone", **shell.variables)
    assert not (clone / "data/a_b").exists()
    clone.run("dvc pull")
    assert clone.draws_plots_offline()
    assert clone.run("carprice predict year=2015 engine_hp=200") == price
    assert clone.repro() == ["environment"]
    clone.run("dvc status -q")
    assert clone.run("git status --short") == ""
    assert str(tmp_path) not in (clone / "dvc.lock").read_text()

    append_comment(library / "evaluation/scores.py")
    (library / "py.typed").unlink()
    clone.run("dvc status -q", fails=True)
    assert clone.repro() == ["library", "tune_lambda", "evaluate_test"]

    append_comment(library / "app/template/stages/clean.py")
    assert "run `carprice upgrade`" in clone.run("dvc repro", fails=True)
    assert "Wrote stages/clean.py" in clone.run("carprice upgrade")
    assert clone.repro() == ["library", "clean"]


def test_from_a_git_url_with_the_sample(trained, tmp_path):
    shell, _ = install(tmp_path, f"git+{trained.path.as_uri()}")
    assert "the synthetic sample" in shell.run("carprice init cars")
    project = Project(shell / "cars", **shell.variables)
    train_and_price(project)
    assert project.metrics("data")["rows_kept"] == 10_000
