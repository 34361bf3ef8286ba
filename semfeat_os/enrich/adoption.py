"""Opening an index of the user's for `enrich`: what must hold first, and the one change to its mapping."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import is_ours
from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.cluster.scan import scan
from semfeat_os.encoders.checkpoints import DEFAULT_MODEL
from semfeat_os.errors import IndexRefusedError, UsageError
from semfeat_os.records import Json, Progress, values_at
from semfeat_os.runs.guards import check_rights, choose_guards, read_settings
from semfeat_os.runs.upgrading import with_todays_concepts
from semfeat_os.store.catalog import catalog_name
from semfeat_os.store.choices import IndexChoices, first_settings, with_choices
from semfeat_os.store.index import StoredIndex, read_mappings, register
from semfeat_os.store.mapping import Mark, field_mapping, has_our_fields, semfeat_mapping

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


_SEARCHABLE = ("text", "match_only_text", "keyword", "search_as_you_type")

UNQUERYABLE = ("semfeat.visual", "semfeat.regions", "semfeat.gist", "semfeat.themes", "semfeat.flags")
"""`rank_features` fields, which make a text query fail if it names them, even by a pattern."""

PATTERN_NOTE = "A query whose field pattern matches the added fields, as s* and *.* do, needs a narrower one."

_SAMPLE = 1000


@dataclass(frozen=True)
class EnrichFields:
    """How `enrich` reads and writes an index. The index remembers these, so only the first run needs `image`."""

    image: str | None = None
    """The field with each picture's path or URL."""
    text: Sequence[str] | None = None
    """The fields that say what the picture is about."""
    keywords: bool = False
    """Also map the keyword and text fields, for facets and Dashboards. They join the index's all-field queries."""
    bump_versions: bool | None = None
    """Let writes raise `_version`, which a writer with external versions cannot allow."""


@dataclass(frozen=True)
class Adoption:
    indexes: list[str]
    """The concrete indexes whose mapping changes."""
    mapping: Json
    """What is added to each."""
    fields: EnrichFields
    creates: Sequence[str] = ()
    """Each thing that the run would add to the cluster, in words."""


def plan_adoption(cluster: Cluster, name: str, asked: EnrichFields) -> Adoption:
    """Makes every refusal, and changes nothing."""
    mappings = read_mappings(cluster, name)
    marks = enrich_marks(name, mappings)
    stored = StoredIndex.open(cluster, name) if marks else None
    fields = _completed(asked, stored, mappings)
    guards = choose_guards(cluster, name, mappings, bool(fields.bump_versions))
    changing = {
        index: mapping
        for index, mapping in mappings.items()
        if not (Mark.from_mapping(mapping) and field_mapping(mapping, "semfeat.graded_words"))
        or (fields.keywords and not field_mapping(mapping, "semfeat.stamp"))
    }
    known = [stored.settings.image_field, *stored.settings.text_fields] if stored else []
    for field in (str(fields.image), *(fields.text or ())):
        if field not in known:
            check_field(cluster, name, mappings, field)
    if changing:
        settings = read_settings(cluster, name)
        for index, mapping in changing.items():
            check_name_is_free(cluster, index, mapping)
            check_patterns(index, settings[index])
        check_rights(cluster, guards)
    mark = next(iter(marks), Mark("enrich", catalog_name(), "chosen-by-the-run"))
    return Adoption(list(changing), semfeat_mapping(mark, fields.keywords) if changing else {}, fields)


def open_for_enrich(
    cluster: Cluster,
    name: str,
    asked: EnrichFields,
    choices: IndexChoices,
    encoder: Callable[[str], "Encoder"],
    progress: Progress,
) -> StoredIndex:
    plan, mappings = plan_adoption(cluster, name, asked), read_mappings(cluster, name)
    if marks := enrich_marks(name, mappings):
        with_choices(StoredIndex.open(cluster, name), choices, encoder)
    else:
        settings, bank = first_settings(encoder(choices.model or DEFAULT_MODEL), progress)
        settings = choices.applied_to(replace(settings, thumbnails=False))
        marks = {register(cluster, "enrich", with_fields(settings, plan.fields, mappings), bank)}
        progress(PATTERN_NOTE, 0, None)
    for index in plan.indexes:
        cluster.request("PUT", path(index, "_mapping"), semfeat_mapping(next(iter(marks)), plan.fields.keywords))
    stored = with_todays_concepts(StoredIndex.open(cluster, name), progress)
    if with_fields(stored.settings, plan.fields, mappings) == stored.settings:
        return stored
    return stored.change(lambda latest: with_fields(latest.settings, plan.fields, mappings))


def enrich_marks(name: str, mappings: dict[str, Json]) -> set[Mark]:
    marks = set(filter(None, map(Mark.from_mapping, mappings.values())))
    if any(mark.owner == "ingest" for mark in marks):
        raise IndexRefusedError(
            f"The index {name!r} was made by `semfeat ingest`, and is not one to enrich. "
            "Bring it up to date with `semfeat ingest` or `semfeat concepts apply`."
        )
    return marks


def _completed(asked: EnrichFields, stored: StoredIndex | None, mappings: dict[str, Json]) -> EnrichFields:
    if stored:
        stored.require_one_setting()
    image = asked.image or (stored.settings.image_field if stored else None)
    if not image:
        raise UsageError("Name the field that holds each picture's path or URL, with --image-field.")
    text = stored.settings.text_fields if stored and asked.text is None else list(asked.text or ())
    mapped = any(field_mapping(mapping, "semfeat.stamp") for mapping in mappings.values())
    bump = bool(stored and stored.settings.enrich.get("bump_versions"))
    return EnrichFields(
        image, text, asked.keywords or mapped, bump if asked.bump_versions is None else asked.bump_versions
    )


def with_fields(settings: IndexSettings, fields: EnrichFields, mappings: dict[str, Json]) -> IndexSettings:
    def searchable(field: str) -> bool:
        return any((field_mapping(mapping, field) or {}).get("type") in _SEARCHABLE for mapping in mappings.values())

    return replace(
        settings,
        image_field=str(fields.image),
        text_fields=list(fields.text or ()),
        search_fields=list(filter(searchable, fields.text or ())),
        keywords=fields.keywords,
        enrich={"bump_versions": fields.bump_versions},
    )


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
