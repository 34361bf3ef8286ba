"""The mappings in `index_templates/`, and the mark in them that ties an index to its settings."""

from dataclasses import asdict, dataclass, field
from typing import Literal

import orjson

from semfeat_os.records import Json
from semfeat_os.settings import templates_dir

REMOVED = {"owner": "nobody"}


@dataclass(frozen=True)
class Mark:
    """It sits in the `meta` of `semfeat.vector`, which follows the index through aliases, clones and snapshots
    and, unlike `_meta`, is ours alone."""

    owner: Literal["ingest", "enrich"]
    catalog: str
    key: str
    revision: str = field(default="", compare=False)
    """Which of the key's settings. Empty for the first."""

    @classmethod
    def from_mapping(cls, mapping: Json) -> "Mark | None":
        meta = (field_mapping(mapping, "semfeat.vector") or {}).get("meta", {})
        if not {"owner", "catalog", "key"} <= meta.keys():
            return None
        return cls(meta["owner"], meta["catalog"], meta["key"], meta.get("revision", ""))

    def meta(self) -> Json:
        return {name: value for name, value in asdict(self).items() if value}


def template(name: str) -> Json:
    return orjson.loads((templates_dir() / name).read_bytes())


def semfeat_mapping(mark: Mark, keywords: bool) -> Json:
    """What one put-mapping call adds to an index."""
    marked = {"properties": {"semfeat": {"properties": {"vector": {"meta": mark.meta()}}}}}
    mapping = _merged(_merged(template("semfeat.mapping.json"), grades_mapping()), marked)
    return _merged(mapping, template("keywords.mapping.json")) if keywords else mapping


def grades_mapping() -> Json:
    """The graded words, indexed where no all-field query finds them. An index of an earlier release lacks them.

    OpenSearch leaves out of `*` the fields that cannot be searched, and those whose names start with an underscore.
    """
    return template("grades.mapping.json")


def lacking_mapping(mapping: Json) -> Json | None:
    """The members of `semfeat` that an index of `ingest` has today, and one of an earlier release does not."""
    today = _merged(template("photos.index.json")["mappings"], template("semfeat.mapping.json"))
    members = today["properties"]["semfeat"]["properties"]
    lacking = {name: member for name, member in members.items() if not field_mapping(mapping, f"semfeat.{name}")}
    return {"properties": {"semfeat": {"properties": lacking}}} if lacking else None


def remarked(mapping: Json, mark: Mark) -> Json:
    """The put-mapping call that changes nothing of `mapping` but its mark."""
    semfeat = mapping["properties"]["semfeat"]
    vector = semfeat["properties"]["vector"] | {"meta": mark.meta()}
    return {"properties": {"semfeat": semfeat | {"properties": {"vector": vector}}}}


def removed_mapping() -> Json:
    """A field cannot be taken out of a mapping, so this only takes the mark off."""
    vector = template("semfeat.mapping.json")["properties"]["semfeat"]["properties"]["vector"] | {"meta": REMOVED}
    return {"properties": {"semfeat": {"properties": {"vector": vector}}}}


def has_our_fields(mapping: Json) -> bool:
    return bool(Mark.from_mapping(mapping)) or (field_mapping(mapping, "semfeat.vector") or {}).get("meta") == REMOVED


def new_index(mark: Mark, shards: int) -> Json:
    """The body that creates an index for `ingest`."""
    ours = {"mappings": semfeat_mapping(mark, keywords=True), "settings": {"index": {"number_of_shards": shards}}}
    return _merged(template("photos.index.json"), ours)


def field_mapping(mapping: Json, name: str) -> Json | None:
    """The mapping of a dotted field name, which may end in a multi-field."""
    found: Json | None = mapping
    for part in name.split("."):
        found = found and (found.get("properties") or found.get("fields") or {}).get(part)
    return found


def _merged(base: Json, extra: Json) -> Json:
    both = {key: _merged(base[key], value) for key, value in extra.items() if isinstance(base.get(key), dict)}
    return base | extra | both
