from contextlib import ExitStack

import pytest

from semfeat_os.records import Failure
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import read_sources
from tests.faults import serving


@pytest.fixture
def folder(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def write(folder):
    def write(name, content=b"pixels"):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read():
    """Gives the records and the failures of some sources."""

    def read(*sources, **options):
        items = list(read_sources(sources, SourceOptions(**options)))
        return [i for i in items if not isinstance(i, Failure)], [i for i in items if isinstance(i, Failure)]

    return read


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("semfeat_os.sources.downloads.FIRST_PAUSE", 0.001)
    with ExitStack() as stack:
        yield lambda respond, tls=None: stack.enter_context(serving(respond, tls))
