"""Working out an index's settings from its records' stamps, where the catalog has lost them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.annotation.stamp import Stamp, digest, flag
from semfeat_os.cluster.connection import Cluster
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.errors import FormatError
from semfeat_os.records import Json
from semfeat_os.store.mapping import Mark, field_mapping


@dataclass(frozen=True)
class Release:
    """What an earlier release's stamps were made of. Add one whenever a release changes its banks or its method."""

    banks: dict[str, str]
    """The identity of each preset's bank."""
    method: tuple[str, ...]
    """What the `bank` part digests after the bank, K and keywords."""
    gist: str
    """The `gist` part with the shipped knowledge base and ranker, and no topics."""
    no_gist: str


MAX_K = 512
"""The largest that an index can have. Each is tried."""

RELEASES = (Release({"best": "528b722b2ec5926a", "fast": "e195dd9daeac923b"}, (), "91909aa8e72643", "bb5bb1b3a77487"),)

NAME_THE_FIELDS = "Run `semfeat enrich` with its --image-field and --text-field again."

_RESTORE = 'Restore that index from a snapshot, as "Backups" in docs/operating.md shows.'


def recovered(cluster: Cluster, mark: Mark, mappings: dict[str, Json]) -> IndexSettings:
    """With today's shipped bank. Nothing is written, so any reader can do it, and the catalog can still be restored."""
    name = ",".join(mappings)
    keywords = all(field_mapping(mapping, "semfeat.stamp") for mapping in mappings.values())
    lost = f"The settings of {name!r} are missing from the hidden index {mark.catalog!r}"
    anew = {
        "ingest": "Without one, ingest the pictures into a new --index.",
        "enrich": "Without one, run `semfeat enrich --remove`, and then enrich again.",
    }[mark.owner]
    found = []
    for semfeat in _one_for_each_bank(cluster, name, keywords):
        if not (settings := _recognised(Stamp.from_terms(semfeat["stamp"]), keywords)):
            raise FormatError(f"{lost}, and so is its bank, which is not a shipped one. {_RESTORE} {anew}")
        found.append((replace(settings, thumbnails="thumbnail" in semfeat), Stamp.from_terms(semfeat["stamp"])))
    if not found:
        raise FormatError(f"{lost}, and it has no record with concepts to tell them from. {_RESTORE} {anew}")
    settings, stamp = max(found, key=lambda each: each[0].k)
    notes = [f"{lost}, and were worked out from its records: {settings.model}, with its shipped bank."]
    if stamp.gist in _gists(replace(settings, knowledge=None)):
        settings = replace(settings, knowledge=None)
    elif stamp.gist not in _gists(settings):
        notes.append(f"Its own topics, ranker or knowledge base are not among them. {_RESTORE}")
    if mark.owner == "enrich":
        settings = replace(settings, image_field="", text_fields=[], search_fields=[], keywords=keywords)
        notes.append(f"Your own fields are not searched until you name them. {NAME_THE_FIELDS}")
    else:
        notes.append("The next ingest stores them again: give it --gps if the index had that.")
    _say_once(" ".join(notes))
    return settings


def _one_for_each_bank(cluster: Cluster, name: str, keywords: bool) -> Iterator[Json]:
    """The `semfeat` of a record for each `bank` part, since a run that was cut short leaves several."""

    def has(term: str) -> Json:
        as_flag = {"rank_feature": {"field": f"semfeat.flags.{flag('stamp', term)}"}}
        return {"term": {"semfeat.stamp": term}} if keywords else as_flag

    seen: list[str] = []
    while True:
        query = {"bool": {"filter": {"exists": {"field": "semfeat.vector"}}, "must_not": list(map(has, seen))}}
        body = {"size": 1, "query": query, "_source": ["semfeat.stamp", "semfeat.thumbnail"]}
        if not (hits := cluster.search(name, body)["hits"]["hits"]):
            return
        semfeat = {"stamp": []} | hits[0]["_source"].get("semfeat", {})
        if (term := f"bank:{Stamp.from_terms(semfeat['stamp']).bank}") in seen:
            return
        seen.append(term)
        yield semfeat


def _recognised(stamp: Stamp, keywords: bool) -> IndexSettings | None:
    for model, preset in PRESETS.items():
        for identity in (model, f"{model}@sha256-{preset.sha256[:16]}"):
            if digest(identity) == stamp.model:
                shipped = IndexSettings(model, identity, shipped_bank(model).identity, keywords=keywords)
                candidates = (replace(shipped, k=k) for k in (shipped.k, *range(1, MAX_K + 1)))
                return next((each for each in candidates if stamp.bank in _banks(each)), None)
    return None


def _banks(settings: IndexSettings) -> Iterator[str]:
    """Every `bank` part that a shipped bank has given. An index keeps its bank while later releases write to it."""
    for bank in {settings.bank, *(release.banks.get(settings.model, "") for release in RELEASES)}:
        yield Stamp.from_settings(replace(settings, bank=bank)).bank
        yield from (digest(bank, settings.k, settings.keywords, *release.method) for release in RELEASES)


def _gists(settings: IndexSettings) -> set[str]:
    earlier = {release.gist if settings.knowledge else release.no_gist for release in RELEASES}
    return {Stamp.from_settings(settings).gist, *earlier}


@cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
