"""Fixtures for every test: a private home folder, a real OpenSearch, fresh index names and the shared data."""

import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest

from semfeat_os.cluster.connection import Cluster, ConnectionOptions, path
from semfeat_os.cluster.node import PINNED, LocalNode
from semfeat_os.settings import cache_dir

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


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
