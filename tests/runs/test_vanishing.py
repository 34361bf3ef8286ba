"""An index that is deleted, or deleted and made anew, at the worst moment of a run."""

from dataclasses import replace

import pytest

from semfeat_os.cluster.connection import path
from semfeat_os.errors import ClusterError
from tests.faults import FaultProxy
from tests.runs.contents import behind, put, sources


@pytest.mark.parametrize("anew", [False, True])
@pytest.mark.parametrize("moment", [b"semfeat-probe", b'"visual"'])
@pytest.mark.parametrize("command", ["ingest", "enrich", "apply"])
def test_the_run_stops_and_leaves_nothing(photos, shop, enriching, fast, sample, command, moment, anew):
    if command == "enrich":
        put(shop(), "1", {"photo": "cat.jpg"})
    elif command == "apply":
        photos.ingest(sample / "cat.jpg", fast)
        photos.stored().change(lambda stored: replace(stored.settings, k=20))
    deleted = []

    def delete(request):
        # Enrich probes once before it adopts the index, too.
        if request.is_bulk and moment in request.body and "/" + photos.name + "/_search" in seen() and not deleted:
            deleted.append(photos.cluster.request("DELETE", path(photos.name)))
            if anew:
                put(photos, "theirs", {"n": 1})

    def seen():
        return " ".join(request.path for request in proxy.requests)

    arguments = {"ingest": (sample / "cat.jpg", fast), "enrich": (enriching(),), "apply": ()}[command]
    proxy = FaultProxy(photos.cluster.url, intercept=delete)
    with proxy, pytest.raises(ClusterError, match="was deleted or replaced during the run"):
        getattr(behind(proxy, photos), command)(*arguments)
    if not anew:
        assert not photos.cluster.exists(photos.name)
        return
    assert sources(photos) == {"theirs": {"n": 1}}
    if moment == b"semfeat-probe":
        mapping = photos.cluster.request("GET", path(photos.name, "_mapping"))[photos.name]["mappings"]
        assert mapping["properties"].keys() == {"n"}
