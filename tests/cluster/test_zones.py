"""What needs several nodes, or settings of the whole cluster. The last test kills a node."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest

from semfeat_os import ConnectionOptions, IndexChoices, IngestOptions, PictureIndex, Query
from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.failures import PartialAnswer
from semfeat_os.cluster.scan import scan
from semfeat_os.errors import ClusterError
from semfeat_os.gist.ranker import shipped_ranker
from semfeat_os.runs.models import annotator_for
from semfeat_os.store.index import store
from tests.cluster.zones import three_zones
from tests.runs.contents import counts, manifest, sources

pytestmark = [pytest.mark.slow, pytest.mark.cluster]


@pytest.fixture(scope="module")
def zones(semfeat_home, opensearch_version):
    """A client of one node, and another node, the cluster's manager, to be killed."""
    with three_zones(semfeat_home / "zones", opensearch_version) as (urls, nodes):
        manager = Cluster(ConnectionOptions(urls["a"])).request("GET", "/_cat/cluster_manager?format=json")[0]["node"]
        cluster = Cluster(ConnectionOptions(next(url for zone, url in urls.items() if zone != manager)))
        yield SimpleNamespace(cluster=cluster, zone=manager, node=nodes[manager])


def test_a_backup_is_restored_beside_another_catalog_with_all_that_it_was_taught(zones, models, sample, fast, tmp_path):
    """The requests of "Backups" in docs/operating.md."""
    cluster, photos = zones.cluster, PictureIndex(zones.cluster, "taught", models)
    names = ["cat", "rocket", "astronaut", "galaxies"]
    photos.ingest(manifest(tmp_path / "m.jsonl", [{"id": n, "image": sample / f"{n}.jpg"} for n in names]), fast)
    photos.concepts.options(defer=True).add(["sleepy tabby"])
    ranker = replace(shipped_ranker(), bias=0.25)
    photos.stored().change(lambda latest: replace(latest.settings, ranker=store(latest, ranker.to_bytes())))
    (tmp_path / "topics.csv").write_text("id,topic\ncat,\nrocket,Space\nastronaut,Space\ngalaxies,Space\n")
    photos.topics.train(tmp_path / "topics.csv")
    taught, records = photos.stored().settings, sources(photos)

    cluster.request("PUT", "/_snapshot/backups", {"type": "fs", "settings": {"location": "backups"}})
    cluster.request("PUT", "/_snapshot/backups/monday?wait_for_completion", {"indices": "taught,semfeat-catalog"})

    # As another cluster has it: a catalog that knows only its own index of that name.
    cluster.request("DELETE", "/taught,semfeat-catalog")
    photos.ingest(sample / "cat.jpg", fast)
    theirs = photos.stored().settings

    renaming = {"rename_pattern": ".+", "rename_replacement": "restored-$0", "include_aliases": False}
    cluster.request("POST", "/_snapshot/backups/monday/_restore?wait_for_completion", renaming)
    source, merging = (
        {"index": "restored-semfeat-catalog", "size": 5},
        {"index": "semfeat-catalog", "op_type": "create"},
    )
    cluster.request("POST", "/_reindex", {"conflicts": "proceed", "source": source, "dest": merging})
    cluster.request("DELETE", "/restored-semfeat-catalog")

    restored = PictureIndex(cluster, "restored-taught", models)
    assert (restored.stored().settings, sources(restored), restored.status().current) == (taught, records, 4)
    assert restored.stored().catalog.blob(taught.bank) == restored.stored().bank.encoded
    assert annotator_for(restored.stored()).ranker == ranker and "sleepy tabby" in restored.suggest("sleepy t")
    assert {hit.id for hit in restored.search(Query(topic="space", k=3))} == set(names[1:])
    assert photos.stored(fresh=True).settings == theirs
    cluster.request("DELETE", "/taught,restored-taught")


def test_a_node_dies_during_an_ingest_and_searches(zones, models, sample, tmp_path):
    cluster, ids = zones.cluster, [str(number) for number in range(12)]
    rows = [{"id": id_, "image": sample / "cat.jpg"} for id_ in ids]
    options = IngestOptions(IndexChoices("fast", shards=3, gist=False))
    searched, growing, bare = (PictureIndex(cluster, name, models) for name in ("searched", "growing", "bare"))
    searched.ingest(manifest(tmp_path / "all.jsonl", rows), options)
    growing.ingest(manifest(tmp_path / "one.jsonl", rows[:1]), options)
    # An index with no replicas, which loses a shard with the node.
    cluster.request("PUT", "/_cluster/settings", {"transient": {"cluster.routing.allocation.awareness.balance": False}})
    mapping = cluster.request("GET", "/searched/_mapping")["searched"]
    cluster.request("PUT", "/bare", {"settings": {"number_of_shards": 3, "number_of_replicas": 0}, **mapping})
    cluster.request("POST", "/_reindex?refresh", {"source": {"index": "searched"}, "dest": {"index": "bare"}})
    cluster.request("GET", "/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards=true&timeout=100s")
    shards = cluster.request("GET", "/_cat/shards?format=json")
    held = Counter(shard["index"] for shard in shards if shard["node"] == zones.zone)
    assert (held["growing"], held["semfeat-catalog"], held["bare"] > 0) == (3, 1, True)

    def found(photos):
        return sorted((hit.id for hit in photos.search(Query(concepts={"cat": 1}, k=20))), key=int)

    def search_and_kill():
        """Gives every answer, and how many records had been written at the kill."""
        answers, written = [], None
        while not done.wait(0.05):
            for photos in (searched, bare):
                with suppress(ClusterError):
                    answers.append(found(photos))
            if written is None and (count := len(sources(growing))) > 1:
                zones.node.kill()
                written = count
        return answers, written

    done, hits = threading.Event(), scan(cluster, "searched", {"_source": False}, page=2)
    early = list(itertools.islice(hits, 3))
    assert found(bare) == ids
    with ThreadPoolExecutor(1) as pool:
        searching = pool.submit(search_and_kill)
        try:
            summary = growing.ingest(tmp_path / "all.jsonl", replace(options, rate=1))
        finally:
            done.set()
    answers, written = searching.result()
    assert written < len(ids) and counts(summary)[2] == 0
    assert answers and all(answer == ids for answer in answers)
    assert found(growing) == found(searched) == sorted((hit["_id"] for hit in [*early, *hits]), key=int) == ids
    for ask in (lambda: found(bare), bare.status):
        with pytest.raises(PartialAnswer, match="of 3 shards"):
            ask()
