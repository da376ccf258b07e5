"""The light install: an environment with links to only the packages of requirements-serving.txt."""

import re
import shutil
import subprocess
import venv
from importlib.metadata import distribution

import httpx

from projects import ROOT, Project, write_sample

PINS = [
    line for line in (ROOT / "requirements-serving.txt").read_text().split("\n") if "==" in line
]


def test_its_pins_are_the_projects_and_docker_takes_the_documented_step():
    assert set(PINS) <= set((ROOT / "requirements.txt").read_text().splitlines())
    step = "--no-deps --requirement requirements-serving.txt ."
    assert all(step in (ROOT / name).read_text() for name in ("Dockerfile", "docs/serving.md"))
    packed = re.findall(
        r'^"(.+)" = "carprice/', (ROOT / "pyproject.toml").read_text(), re.MULTILINE
    )
    copied = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert set(packed) <= set(copied)


def test_it_prices_and_serves_and_says_what_it_lacks(trained, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    for found in (distribution(pin.partition("==")[0]) for pin in PINS):
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            (packages / top).symlink_to(found.locate_file(top))
    (packages / "carprice").symlink_to(ROOT / "src/carprice")
    shutil.copytree(trained / "models", tmp_path / "models")
    write_sample(tmp_path / "new.csv", 20)
    shell, carprice = Project(tmp_path, PYTHONPATH=""), "env/bin/python -I -m carprice"
    assert "most similar" in shell.run(f"{carprice} explain year=2015")
    shell.run(f"{carprice} predict new.csv --output priced.xlsx")
    shell.run(f"{carprice} predict priced.xlsx --output priced.parquet")
    assert "with its dependencies" in shell.run(f"{carprice} init other", fails=True)

    command = [*carprice.split(), "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            assert "Real prices" in httpx.get(f"{address}&year=2015", trust_env=False).text
        finally:
            server.terminate()
