import pytest

from projects import Project, isolate, write_sample


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(scope="session")
def trained(tmp_path_factory, _isolated):
    """The repository after a committed `course` run on a small table. Not to be changed."""
    folder = tmp_path_factory.mktemp("trained")
    project = Project.from_repository(folder / "repository")
    project.run("carprice use course --data", write_sample(folder / "cars.csv"))
    project.repro()
    project.commit()
    return project


@pytest.fixture
def project(trained, tmp_path):
    return trained.copy(tmp_path / "project")
