"""Filtering on our keyword fields, whether or not the index maps them, and counting the records that are current."""

from dataclasses import dataclass

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import FORMAT_TERM, Stamp, flag
from semfeat_os.records import Json
from semfeat_os.store.index import StoredIndex


def has_keyword(settings: IndexSettings, field: str, value: str) -> Json:
    if settings.keywords:
        return {"term": {f"semfeat.{field}": value}}
    return {"rank_feature": {"field": f"semfeat.flags.{flag(field, value)}", "linear": {}}}


def has_concepts(settings: IndexSettings) -> Json:
    return has_keyword(settings, "stamp", FORMAT_TERM)


def is_current(settings: IndexSettings) -> Json:
    """Records that were computed with the index's present model, bank and gist."""
    return {
        "bool": {"filter": [has_keyword(settings, "stamp", term) for term in Stamp.from_settings(settings).terms()]}
    }


@dataclass(frozen=True)
class Status:
    url: str
    index: str
    model: str
    bank: str
    concepts: int
    records: int
    current: int
    stale: int
    """Computed with an earlier bank or gist. `concepts apply` brings them up to date."""
    missing: int
    """Without concepts."""
    without_regions: int = 0
    """With concepts of the whole picture only, or with regions that an earlier release found. The `ingest` or
    `enrich` that wrote them reads their pictures again. Zero for a model that has no regions."""


def read_status(stored: StoredIndex) -> Status:
    settings = stored.settings
    counts = {"any": {"filter": has_concepts(settings)}, "current": {"filter": is_current(settings)}}
    regions = Stamp.from_fields("", {}, settings).regions
    counts["regions"] = {"filter": has_keyword(settings, "stamp", f"regions:{regions}")}
    answer = stored.cluster.search(stored.name, {"size": 0, "track_total_hits": True, "aggs": counts})
    records = answer["hits"]["total"]["value"]
    computed, current, with_regions = (answer["aggregations"][name]["doc_count"] for name in counts)
    about = stored.cluster.url, stored.name, settings.model, settings.bank, len(stored.bank)
    return Status(
        *about, records, current, computed - current, records - computed, computed - with_regions if regions else 0
    )
