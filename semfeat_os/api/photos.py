"""Looking after single photos: their labels, their removal, and their near-duplicates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.annotation.annotator import regions_of
from semfeat_os.annotation.corrections import CORRECTIONS, Corrections
from semfeat_os.annotation.stamp import Stamp, is_ours
from semfeat_os.api.handle import IndexHandle
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.destination import Destination
from semfeat_os.cluster.verbatim import Place, Verbatim, places, read_verbatim
from semfeat_os.concepts.regions import Regions
from semfeat_os.errors import ClusterError, IndexRefusedError, NotFoundError, UsageError
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, no_progress
from semfeat_os.retries import Pace
from semfeat_os.runs.account import Account
from semfeat_os.runs.apply import recomputed
from semfeat_os.runs.models import annotator_for
from semfeat_os.runs.rewriting import CHUNK, Edit, Rewriter, concepts_of
from semfeat_os.search.filters import find_concept
from semfeat_os.sources.ids import picture_id
from semfeat_os.sources.locations import Locator
from semfeat_os.store.exclusions import change_exclusions, stored_exclusions
from semfeat_os.store.index import StoredIndex

if TYPE_CHECKING:
    from semfeat_os.runs.duplicates import Duplicate

Names = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class PhotoLabels:
    id: str
    labels: list[str]
    """Those for display."""
    added: list[str]
    removed: list[str]


@dataclass(frozen=True)
class Photos:
    """A photo is named by its record's id, or by any path to its file where that is its id."""

    index: IndexHandle

    def label(
        self, photo: str | Path, add: Sequence[str] = (), remove: Sequence[str] = (), reset: bool = False
    ) -> PhotoLabels:
        """Corrects a photo's labels for good, with no picture and no model. `reset` forgets earlier corrections."""
        stored = self.index.stored(fresh=True)
        lexicon = stored.bank.lexicon
        add, remove = (
            [lexicon.names[find_concept(lexicon, each)] for each in _listed(names)] for names in (add, remove)
        )
        if clash := next((name for name in add if Corrections(removed=tuple(remove)).denies(lexicon, name)), None):
            raise UsageError(f"{clash!r} cannot be added while it, or what it is a kind of, is removed.")
        records = _records(stored, [str(photo)])
        if not all(map(concepts_of, records)):
            raise NotFoundError(f"The record {records[0].place.id!r} has no concepts yet. Run `semfeat enrich` first.")

        def edits(found: Sequence[Verbatim]) -> list[Edit]:
            sources = []
            for record in found:
                semfeat = dict(concepts_of(record) or {})
                corrections = (Corrections() if reset else Corrections.of(semfeat)).changed(lexicon, add, remove)
                regions = regions_of(semfeat) or Regions()
                semfeat.pop(CORRECTIONS, None)
                semfeat |= {"regions": regions.terms, "places": regions.places}
                sources.append((record.place.id, record.source | {"semfeat": semfeat | corrections.members()}))
            return recomputed(annotator_for(stored), sources)

        if add or remove or reset:
            account = Account("Correcting", None, no_progress, _refuse)
            Rewriter.from_index(stored, Pace(None)).rewrite([each.place for each in records], edits, account)
            stored.cluster.refresh(stored.name)
            records = _records(stored, [str(photo)])
        semfeat = concepts_of(records[0]) or {}
        now = Corrections.of(semfeat)
        return PhotoLabels(records[0].place.id, semfeat["labels"][: semfeat.get("shown")], [*now.added], [*now.removed])

    def remove(self, photos: Names) -> list[str]:
        """Deletes their records, and keeps later ingests from adding them again. No file is touched."""
        stored = self._ours()
        records = _records(stored, _listed(photos))
        entries = {each.place.id: [str(each.source.get("image")), _digest(each)] for each in records}
        # In this order, a removal that is cut short can be repeated.
        change_exclusions(stored, lambda old: replace(old, removed=old.removed | entries))
        writer = BulkWriter(stored.cluster, destination=Destination.of(stored.cluster, stored.name))
        for outcome in writer.write(Action({"delete": each.place.target()}, tag=each.place.id) for each in records):
            if outcome.error:
                raise ClusterError(f"Cannot delete {outcome.action.tag!r}: {outcome.error}")
        stored.cluster.refresh(stored.name)
        return list(entries)

    def restore(self, photos: Names) -> list[str]:
        """Lets the next ingest add removed photos again."""
        stored = self._ours()
        removed = stored_exclusions(stored).removed
        ids = [name if name in removed else _id_of_file(name) for name in _listed(photos)]
        if unknown := next((id_ for id_ in ids if id_ not in removed), None):
            raise NotFoundError(f"{unknown!r} is not among the photos that `semfeat photos removed` lists.")
        change_exclusions(
            stored, lambda old: replace(old, removed={k: v for k, v in old.removed.items() if k not in ids})
        )
        return ids

    def removed(self) -> list[str]:
        return sorted(stored_exclusions(self.index.stored(fresh=True)).removed)

    def duplicates(self, similarity: float | None = None) -> list[list["Duplicate"]]:
        """Groups of near-duplicates, with no picture and no model. A lower `similarity` takes in retakes too."""
        from semfeat_os.runs.duplicates import SIMILARITY, find_duplicates

        return find_duplicates(self.index.stored(fresh=True), SIMILARITY if similarity is None else similarity)

    def _ours(self) -> StoredIndex:
        if (stored := self.index.stored(fresh=True)).owner != "ingest":
            raise IndexRefusedError(f"The records of {stored.name!r} are yours. Delete them as you do any other.")
        return stored


def _listed(names: Names) -> list[str]:
    return [str(each) for each in ([names] if isinstance(names, str | Path) else names)]


def _id_of_file(name: str) -> str:
    return picture_id(Locator.trusted().picture(name))


def _records(stored: StoredIndex, names: list[str]) -> list[Verbatim]:
    stored.cluster.refresh(stored.name)
    records: list[Verbatim] = []
    for chunk in chunks(names, CHUNK):
        files = {name: _id_of_file(name) for name in chunk}
        found: dict[str, list[Place]] = {}
        for place in places(
            stored.cluster, stored.name, {"ids": {"values": [*filter(str.isprintable, files), *files.values()]}}
        ):
            found.setdefault(place.id, []).append(place)
        if missing := next((name for name in chunk if name not in found and files[name] not in found), None):
            raise NotFoundError(f"There is no record {missing!r} in {stored.name!r}. Give an id as `search` prints it.")
        wanted = [place for name in chunk for place in found.get(name) or found[files[name]]]
        records += [each for each in read_verbatim(stored.cluster, wanted) if isinstance(each, Verbatim)]
    if names and not records:
        raise NotFoundError(f"The record {names[0]!r} has just been deleted, or is not plain JSON.")
    return records


def _digest(record: Verbatim) -> str:
    semfeat = record.source.get("semfeat")
    return Stamp.from_terms(semfeat["stamp"]).picture if is_ours(semfeat) else ""


def _refuse(failure: Failure) -> None:
    raise ClusterError(f"The labels of {failure.id!r} cannot be changed: {failure.cause}.")
