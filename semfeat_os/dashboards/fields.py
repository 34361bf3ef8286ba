"""An index's fields, as an index pattern lists them."""

from semfeat_os.cluster.connection import path
from semfeat_os.records import Json
from semfeat_os.schema.stored import StoredIndex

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
