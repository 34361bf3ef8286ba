"""The saved objects of `index_templates/dashboards.ndjson`, fitted to one index."""

from collections.abc import Sequence

import orjson

from semfeat_os.dashboards.fields import pattern_fields
from semfeat_os.errors import IndexRefusedError
from semfeat_os.records import Json
from semfeat_os.schema.stamp import digest
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.settings import DEFAULT_INDEX, templates_dir

_MAX_TEXT_COLUMNS = 3


def saved_objects(stored: StoredIndex) -> list[Json]:
    """An index pattern, a saved search, two visualizations and a dashboard, whose ids are ours and this index's."""
    if not stored.settings.keywords:
        raise IndexRefusedError(
            f"{stored.name!r} has no keyword fields for Dashboards to search or count. "
            "Add them with `semfeat enrich --keywords`."
        )
    # An id goes into URLs, and Dashboards takes what stands before an underscore for a data source.
    key = DEFAULT_INDEX if stored.name == DEFAULT_INDEX else digest(stored.name)
    lines = (templates_dir() / "dashboards.ndjson").read_text().replace(f"semfeat-{DEFAULT_INDEX}-", f"semfeat-{key}-")
    pattern, search, *others = objects = [orjson.loads(line) for line in lines.splitlines()]
    for each in (search, *others):
        each["attributes"]["title"] = each["attributes"]["title"].replace(DEFAULT_INDEX, stored.name)
    built_in = [field for field in orjson.loads(pattern["attributes"]["fields"]) if _is_unmapped(field["name"])]
    fields = {field["name"]: field for field in (*built_in, *pattern_fields(stored))}
    pattern["attributes"] |= {"title": stored.name, "fields": orjson.dumps(list(fields.values())).decode()}
    search["attributes"]["columns"] = _columns(stored, search["attributes"]["columns"])
    return objects


def to_ndjson(objects: Sequence[Json]) -> bytes:
    return b"".join(orjson.dumps(each, option=orjson.OPT_APPEND_NEWLINE) for each in objects)


def _is_unmapped(name: str) -> bool:
    """An enriched index keeps its thumbnails in `_source` alone."""
    return name.startswith("_") or name == "semfeat.thumbnail"


def _columns(stored: StoredIndex, usual: Sequence[str]) -> list[str]:
    settings = stored.settings
    ours = [name for name in usual if name.startswith("semfeat.") and (settings.thumbnails or "thumbnail" not in name)]
    texts = [name for name in settings.text_fields if stored.field(name)][:_MAX_TEXT_COLUMNS]
    return [*ours, *texts, settings.image_field, "_score"]
