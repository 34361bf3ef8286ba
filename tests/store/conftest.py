import pytest

from semfeat_os.api.index import PictureIndex
from semfeat_os.cluster.connection import path


@pytest.fixture(autouse=True)
def catalog(index, monkeypatch):
    """A catalog of the test's own, which it may lose."""
    monkeypatch.setenv("SEMFEAT_CATALOG", f"{index}-catalog")
    return f"{index}-catalog"


@pytest.fixture
def copy(cluster, models):
    """Copies an index by `_clone`, or by `_reindex` into one with the same mapping."""

    def copied(source, name, how="clone"):
        if how == "clone":
            cluster.request("PUT", path(source, "_settings"), {"index.blocks.write": True})
            cluster.request("POST", path(source, "_clone", name), {"settings": {"index.blocks.write": None}})
            cluster.request("PUT", path(source, "_settings"), {"index.blocks.write": None})
        else:
            cluster.request("PUT", path(name), cluster.request("GET", path(source, "_mapping"))[source])
            cluster.request("POST", "/_reindex?refresh", {"source": {"index": source}, "dest": {"index": name}})
        return PictureIndex(cluster, name, models)

    return copied
