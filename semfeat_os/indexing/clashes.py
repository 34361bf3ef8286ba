"""Where the names in a user's index do not fit those that `enrich` is given or would add."""

from fnmatch import fnmatchcase

from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.scan import scan
from semfeat_os.errors import IndexRefusedError, UsageError
from semfeat_os.records import Json, values_at
from semfeat_os.schema.mapping import field_mapping, has_our_fields
from semfeat_os.schema.stamp import is_ours

UNQUERYABLE = ("semfeat.visual", "semfeat.gist", "semfeat.flags")
"""`rank_features` fields, which make a text query fail if it names them, even by a pattern."""

PATTERN_NOTE = "A query whose field pattern matches the added fields, as s* and *.* do, needs a narrower one."

_SAMPLE = 1000


def check_field(cluster: Cluster, name: str, mappings: dict[str, Json], field: str) -> None:
    """Catches a mistyped field, and one that is in the mapping but never in `_source`."""
    parent = field.rpartition(".")[0]
    for mapping in mappings.values():
        if found := field_mapping(mapping, field):
            if found.get("type") == "alias" or "fields" in (field_mapping(mapping, parent) or {}):
                raise UsageError(f"{field!r} is not in the records themselves. Name {found.get('path', parent)!r}.")
            return
    hits = cluster.search(name, {"size": _SAMPLE, "_source": [field]})["hits"]["hits"]
    if hits and not any(values_at(hit["_source"], field) for hit in hits):
        names = sorted({each for mapping in mappings.values() for each in mapping.get("properties", ())})
        raise UsageError(f"{name!r} has no field {field!r}. Its fields are: {', '.join(names)[:300] or 'unmapped'}.")


def check_name_is_free(cluster: Cluster, index: str, mapping: Json) -> None:
    if has_our_fields(mapping):
        return
    taken = field_mapping(mapping, "semfeat") is not None
    if not taken and str(mapping.get("dynamic", True)).lower().startswith("false"):
        cluster.refresh(index)
        found = (hit["_source"].get("semfeat") for hit in scan(cluster, index, {"_source": ["semfeat"]}))
        taken = any(value is not None and not is_ours(value) for value in found)
    if taken:
        raise IndexRefusedError(
            f"The index {index!r} has a field of its own named `semfeat`, where the concepts would go. "
            "Reindex it with that field renamed."
        )


def check_patterns(index: str, settings: Json) -> None:
    listed = settings.get("index.query.default_field", "*")
    patterns = [each.partition("^")[0].strip() for each in (listed.split(",") if isinstance(listed, str) else listed)]
    # With `*` among them, OpenSearch passes over the fields that it cannot query.
    for pattern in [] if "*" in patterns else patterns:
        if any(fnmatchcase(field, pattern) for field in UNQUERYABLE):
            raise IndexRefusedError(
                f"The pattern {pattern!r} in index.query.default_field of {index!r} would match the fields that "
                "`enrich` adds, and make its queries fail. Narrow the pattern."
            )
