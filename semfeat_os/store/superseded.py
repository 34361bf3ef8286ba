"""Deleting from the catalog the banks that no index has used for a while."""

from semfeat_os.annotation.settings import FORMAT
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan
from semfeat_os.settings import cache_dir
from semfeat_os.store.catalog import Catalog
from semfeat_os.store.index import StoredIndex

KEPT = 3
"""An index's latest banks stay, for the clients that opened it before a change."""


def forget_old_banks(stored: StoredIndex) -> None:
    """Call it after each change. A bank stays while any index has it among its latest."""
    catalog, id_, current = stored.catalog, f"history-{stored.document['_id']}", stored.settings.bank
    history = catalog.get(id_)
    banks = [*(bank for bank in (history["_source"]["banks"] if history else ()) if bank != current), current]
    catalog.put(id_, {"format": FORMAT, "banks": banks[-KEPT:]})
    if old := set(banks[:-KEPT]):
        for identity in old - _in_use(catalog):
            _delete(catalog, identity)


def _in_use(catalog: Catalog) -> set[str]:
    catalog.cluster.request("POST", path(catalog.name, "_refresh"))
    sources = (hit["_source"] for hit in scan(catalog.cluster, catalog.name, {"_source": ["bank", "banks"]}))
    return {bank for source in sources for bank in (source.get("bank"), *source.get("banks", ())) if bank}


def _delete(catalog: Catalog, identity: str) -> None:
    if not (head := catalog.get(f"blob-{identity}")):
        return
    # The head goes first, so that nobody takes a part of the bank for the whole.
    for ids in ([head["_id"]], [f"{head['_id']}-{number}" for number in range(head["_source"]["chunks"])]):
        body = {"query": {"ids": {"values": ids}}}
        catalog.cluster.request("POST", path(catalog.name, "_delete_by_query"), body, {"conflicts": "proceed"})
    (cache_dir() / "blobs" / bytes.fromhex(head["_source"]["sha256"]).hex()).unlink(missing_ok=True)
