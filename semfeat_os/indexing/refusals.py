"""Whether an index's records can be written back without harm, and how."""

import re

from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.errors import IndexRefusedError
from semfeat_os.indexing.guards import SAFE_SECONDS, Guard
from semfeat_os.records import Json

_BUMP = "pass --bump-versions, if no writer of yours uses external versions"
_SECONDS = {"nanos": 1e-9, "micros": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_BLOCKS = ("index.blocks.write", "index.blocks.read_only", "index.blocks.read_only_allow_delete")


def read_settings(cluster: Cluster, name: str) -> dict[str, Json]:
    """The flat settings of each concrete index."""
    answer = cluster.request("GET", path(name, "_settings"), params={"flat_settings": True}, patient=True)
    return {index: found["settings"] for index, found in answer.items()}


def choose_guards(cluster: Cluster, name: str, mappings: dict[str, Json], bump_versions: bool) -> dict[str, Guard]:
    """The guard for each concrete index. Raises where none keeps every promise."""
    settings = read_settings(cluster, name)
    guards = {}
    for index, mapping in mappings.items():
        if cause := _harm(mapping, settings[index]) or (not bump_versions and _needs_bump(mapping, settings[index])):
            raise IndexRefusedError(f"The records of {index!r} cannot be changed safely: {cause}.")
        bumping = Guard.UPDATE if _final_pipeline(settings[index]) else Guard.SEQUENCE
        guards[index] = bumping if bump_versions else Guard.SAME_VERSION
    return guards


def _harm(mapping: Json, settings: Json) -> str | None:
    source = mapping.get("_source", {})
    reindex = "Load your data into an index that keeps the whole `_source`"
    if source.get("enabled") is False or settings.get("index.derived_source.enabled") == "true":
        return f"it does not store `_source`, so a write would erase fields. {reindex}"
    if source.get("includes") or source.get("excludes"):
        return f"its mapping filters `_source`, so a write would erase the fields that are left out. {reindex}"
    if settings.get("index.append_only.enabled") == "true":
        return "it is append-only. Copy it to an ordinary index"
    if block := next((block for block in _BLOCKS if settings.get(block) == "true"), None):
        return f"{block} is set. Lift the block, and free disk space if that is its cause"
    return None


def _needs_bump(mapping: Json, settings: Json) -> str | None:
    if pipeline := _final_pipeline(settings):
        return f"its final pipeline {pipeline!r} would run again. An update avoids that but raises `_version`: {_BUMP}"
    if mapping.get("_data_stream_timestamp", {}).get("enabled"):
        return f"it belongs to a data stream, where a write raises `_version`: {_BUMP}"
    kept = re.fullmatch(r"(-?\d+)\s*([a-z]*)", settings.get("index.gc_deletes", "60s").strip().lower())
    if not kept or int(kept[1]) * _SECONDS.get(kept[2], 0) < 2 * SAFE_SECONDS:
        return f"index.gc_deletes is under {2 * SAFE_SECONDS:g} s, so a deletion could be missed. Raise it, or {_BUMP}"
    return None


def _final_pipeline(settings: Json) -> str | None:
    pipeline = settings.get("index.final_pipeline")
    return None if pipeline == "_none" else pipeline
