"""Fixtures for every test: a private home folder, a real OpenSearch, real models, indexes and the shared data."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

from semfeat_os.api.index import PictureIndex
from semfeat_os.cluster.connection import Cluster, ConnectionOptions, path
from semfeat_os.ingest.run import IngestOptions
from semfeat_os.node.local import PINNED, LocalNode
from semfeat_os.runs.models import Models
from semfeat_os.settings import cache_dir, sample_dir
from semfeat_os.store.choices import IndexChoices

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# A script's background job ignores SIGINT, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def semfeat_home():
    """Keeps tests away from the user's node, data and cluster. The cache is shared, so nothing is fetched twice."""
    cache = cache_dir()
    cache.mkdir(parents=True, exist_ok=True)
    # Not under pytest's own folder, which is closed to the account that runs root's node.
    home = Path(tempfile.mkdtemp(prefix="semfeat-test-"))
    home.chmod(0o755)
    (home / "cache").symlink_to(cache)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SEMFEAT_URL", "SEMFEAT_INDEX", "SEMFEAT_USER", "SEMFEAT_PASSWORD"):
            patch.delenv(name, raising=False)
        patch.setenv("SEMFEAT_HOME", str(home))
        node = LocalNode()
        yield home
        node.stop()
    shutil.rmtree(node.folder.resolve(), ignore_errors=True)
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def opensearch_version():
    return os.environ.get("SEMFEAT_TEST_OPENSEARCH") or PINNED


@pytest.fixture(scope="session")
def cluster(semfeat_home, opensearch_version):
    """The cluster at SEMFEAT_TEST_URL, or else the local node of the private home folder."""
    node = LocalNode(opensearch_version, semfeat_home / "data" / "node", port=0)
    return Cluster.connect(ConnectionOptions(os.environ.get("SEMFEAT_TEST_URL") or node.start()))


@pytest.fixture
def index(cluster):
    """An unused name. Every index whose name starts with it is deleted afterwards."""
    name = f"test-{uuid.uuid4().hex[:12]}"
    yield name
    for each in cluster.request("GET", path(f"{name}*", "_alias"), params={"expand_wildcards": "all"}):
        cluster.request("DELETE", path(each))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the evaluation data is not at {folder}")
    return folder


@pytest.fixture(scope="session")
def models(semfeat_home):
    return Models("cpu")


@pytest.fixture(scope="session")
def fast():
    """Options for an ingest with the quicker preset."""
    return IngestOptions(IndexChoices(model="fast"))


@pytest.fixture
def photos(cluster, index, models):
    """An index that does not exist yet."""
    return PictureIndex(cluster, index, models)


@pytest.fixture(scope="session")
def sample():
    return sample_dir()


@pytest.fixture(scope="session")
def sample_index(cluster, models, sample):
    """The sample collection with the default model, for tests that only read."""
    photos = PictureIndex(cluster, f"test-sample-{uuid.uuid4().hex[:8]}", models)
    photos.ingest(sample)
    yield photos
    cluster.request("DELETE", path(photos.name))


@pytest.fixture
def semfeat(cluster, tmp_path):
    """Runs the real command in `tmp_path`, against the test cluster, and checks its exit status."""

    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "semfeat_os", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"SEMFEAT_URL": cluster.url} | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and "shared_data" in item.fixturenames and os.environ.get("SEMFEAT_TEST_REQUIRE_DATA"):
        report.outcome, report.longrepr = "failed", f"The evaluation data is required here: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.cluster)
