import pytest


@pytest.fixture
def private(tmp_path):
    """Makes private servers in folders under `tmp_path`, and stops them after the test."""
    made = []

    def make(kind, project="project"):
        made.append(kind(tmp_path / project / ".backscore"))
        return made[-1]

    yield make
    for server in made:
        server.stop()
