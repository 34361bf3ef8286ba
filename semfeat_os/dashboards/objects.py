"""The saved objects of `index_templates/dashboards.ndjson`, fitted to one index and its fields."""

from collections.abc import Sequence

import orjson

from semfeat_os.annotation.stamp import digest
from semfeat_os.cluster.connection import path
from semfeat_os.errors import IndexRefusedError
from semfeat_os.records import Json
from semfeat_os.settings import DEFAULT_INDEX, templates_dir
from semfeat_os.store.index import StoredIndex

_MAX_TEXT_COLUMNS = 3

_KINDS = {
    "string": "text match_only_text keyword constant_keyword wildcard",
    "number": "float half_float scaled_float double integer long unsigned_long short byte token_count",
    "date": "date date_nanos",
    "boolean": "boolean",
    "ip": "ip",
    "geo_point": "geo_point",
    "geo_shape": "geo_shape",
}
_KIND_OF = {type_: kind for kind, types in _KINDS.items() for type_ in types.split()}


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


def pattern_fields(stored: StoredIndex) -> list[Json]:
    """Without objects, and without the fields of ours that Dashboards can neither show nor search."""
    found = stored.cluster.request("GET", path(stored.name, "_field_caps"), params={"fields": "*"})["fields"]
    return [
        _field(name, types) | _parents(name, found)
        for name, types in sorted(found.items())
        if not name.startswith("_") and types.keys() & _KIND_OF.keys()
    ]


def _field(name: str, types: Json) -> Json:
    kinds = {_KIND_OF.get(type_, "unknown") for type_ in types}
    aggregatable = all(each["aggregatable"] for each in types.values())
    return {
        "name": name,
        "type": kinds.pop() if len(kinds) == 1 else "conflict",
        "esTypes": list(types),
        "searchable": any(each["searchable"] for each in types.values()),
        "aggregatable": aggregatable,
        "readFromDocValues": aggregatable and not types.keys() & {"text", "geo_shape"},
    }


def _parents(name: str, found: Json) -> Json:
    """DQL needs to know which fields are nested, and Discover which are multi-fields."""
    sub_type: Json = {}
    for parent in (name[:at] for at, character in enumerate(name) if character == "."):
        if "nested" in (types := found.get(parent, {})):
            sub_type["nested"] = {"path": parent}
        elif types.keys() & _KIND_OF.keys():
            sub_type["multi"] = {"parent": parent}
    return {"subType": sub_type} if sub_type else {}
