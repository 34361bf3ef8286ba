"""Indexes with no records, whose settings name small blobs in place of banks."""

from dataclasses import replace
from types import SimpleNamespace

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan
from semfeat_os.store.index import StoredIndex, register
from semfeat_os.store.mapping import semfeat_mapping
from semfeat_os.store.superseded import forget_old_banks


def marked(cluster, *names, owner="ingest", alias=None):
    first = SimpleNamespace(identity="first", encoded=b"first")
    mark = register(cluster, owner, IndexSettings("fast", "model", "first"), first)
    for name in names:
        body = {"mappings": semfeat_mapping(mark, True), "aliases": {alias: {}} if alias else {}}
        cluster.request("PUT", path(name), body)
    return mark


def change(cluster, name, bank):
    stored = StoredIndex.open(cluster, name)
    stored.catalog.put_blob(bank, bank.encode())
    forget_old_banks(stored.change(lambda latest: replace(latest.settings, bank=bank)))


def banks(cluster, *names):
    """What each index reads as its bank."""
    opened = (StoredIndex.open(cluster, name) for name in names)
    return [stored.catalog.blob(stored.settings.bank).decode() for stored in opened]


def held(cluster, catalog):
    cluster.refresh(catalog)
    return {hit["_id"] for hit in scan(cluster, catalog, {"_source": False})}
