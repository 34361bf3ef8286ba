"""How many of an index's records are up to date."""

from dataclasses import dataclass

from semfeat_os.schema.keywords import has_concepts, is_current
from semfeat_os.schema.stored import StoredIndex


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


def read_status(stored: StoredIndex) -> Status:
    settings = stored.settings
    counts = {"any": {"filter": has_concepts(settings)}, "current": {"filter": is_current(settings)}}
    answer = stored.cluster.search(stored.name, {"size": 0, "track_total_hits": True, "aggs": counts})
    records = answer["hits"]["total"]["value"]
    computed, current = (answer["aggregations"][name]["doc_count"] for name in counts)
    about = stored.cluster.url, stored.name, settings.model, settings.bank, len(stored.bank)
    return Status(*about, records, current, computed - current, records - computed)
