"""Deletes the records that no source offers any longer, and takes a source's fields out of those that another does."""

# ruff: noqa: PTH118

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from semfeat_os.annotation.claims import LOOSE, Holdings, with_given
from semfeat_os.annotation.corrections import Corrections
from semfeat_os.annotation.stamp import Stamp, digest
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.scan import scan
from semfeat_os.cluster.verbatim import Place, Verbatim, read_verbatim
from semfeat_os.errors import ClusterError, SourceError
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Gap, Json, no_progress
from semfeat_os.retries import Pace
from semfeat_os.runs.account import Account
from semfeat_os.runs.apply import recomputed
from semfeat_os.runs.copies import find_copies, is_gone, is_named_by_path
from semfeat_os.runs.models import annotator_for
from semfeat_os.runs.rewriting import CHUNK, Edit, Rewriter, concepts_of
from semfeat_os.sources.files import linked_folders, location_path
from semfeat_os.sources.globs import NOTHING_EXCLUDED, Excluded
from semfeat_os.sources.ids import StringSet
from semfeat_os.sources.reading import Offer, Source
from semfeat_os.store.exclusions import stored_exclusions
from semfeat_os.store.index import StoredIndex

FEW = 4
"""So many deletions are never taken for a sign of a missing disk."""


@lru_cache(maxsize=64)
def origin_of(source: Source) -> str:
    return digest(os.fsencode(source.name).hex()) if source.is_listing else LOOSE


class Pruning:
    """Sees a run's records go by, and then deletes the others. `force` accepts a source that looks unmounted."""

    def __init__(self, sources: Sequence[Source], force: bool) -> None:
        self._missing = [each.name for each in sources if each.missing]
        # A record leaves a file of failures by succeeding.
        listings = (each for each in sources if each.is_listing and not each.is_retry)
        self._listings = {origin_of(each): each.name for each in listings}
        self._folders = [each.name for each in sources if each.kind == "folder"]
        self._excluded = NOTHING_EXCLUDED
        self._force = force
        self._offered = StringSet()
        self._gap: Failure | None = None

    def close(self) -> None:
        self._offered.close()

    def noting(self, offers: Iterable[Offer]) -> Iterator[Offer]:
        for offer in offers:
            self.note(offer)
            yield offer

    def note(self, offer: Offer) -> None:
        self._offered.add(f"{origin_of(offer.source)}/{offer.item.id}")
        if offer.source.is_listing:
            self._offered.add(f"listed/{offer.item.id}")
        if isinstance(offer.item, Gap):
            self._gap = self._gap or offer.item

    def run(self, stored: StoredIndex, writer: BulkWriter, rate: float | None) -> int:
        """How many records were deleted. One that somebody has just written again is not."""
        if self._gap:
            cause = f"{self._gap.image or self._gap.id}: {self._gap.cause}"
            raise _refusal(f"a part of a source could not be read ({cause})", "Mend that")
        self._excluded = Excluded(stored_exclusions(stored).globs)
        gone, shared = self._dropped(stored)
        deletions = (
            Action({"delete": {"_index": stored.name, "_id": id_, "if_seq_no": seq_no, "if_primary_term": term}})
            for id_, seq_no, term in gone
        )
        deleted = 0
        for outcome in writer.write(deletions):
            if outcome.error and outcome.status != 409:
                raise ClusterError(f"Cannot delete {outcome.action.line['delete']['_id']!r}: {outcome.error}")
            deleted += outcome.status == 200
        if shared:
            _withdraw(stored, shared, rate)
        stored.cluster.refresh(stored.name)
        return deleted

    def _dropped(self, stored: StoredIndex) -> tuple[list[tuple[str, int, int]], dict[Place, set[str]]]:
        """The records to delete, and those that stay without some of their sources."""
        roots = {
            os.path.join(root, ""): (folder, os.path.join(link, ""))
            for folder in self._folders
            for root, link in ((folder, folder), *linked_folders(folder))
        }
        strays: list[Json] = []
        gone, shared = [], {}
        had: Counter[str] = Counter()
        lost: Counter[str] = Counter()
        body = {"_source": ["image"], "docvalue_fields": ["semfeat.stamp"], "seq_no_primary_term": True}
        for hit in scan(stored.cluster, stored.name, body):
            id_, left = hit["_id"], set()
            origins = Stamp.from_terms(hit.get("fields", {}).get("semfeat.stamp", ())).offers.keys()
            for origin in origins:
                source, missing = self._verdict(hit, origin, roots)
                had[source] += 1
                if missing:
                    left.add(origin)
                    # A record that has moved to another manifest is no sign of a damaged one.
                    lost[source] += origin == LOOSE or f"listed/{id_}" not in self._offered
            if not left and origins == {LOOSE} and f"{LOOSE}/{id_}" not in self._offered and self._has_left(hit):
                strays.append(hit)
            if left and left != origins:
                shared[Place(hit["_index"], id_, hit.get("_routing"))] = left
            elif left and not any(f"{kind}/{id_}" in self._offered for kind in ("listed", LOOSE)):
                gone.append((id_, hit["_seq_no"], hit["_primary_term"]))
        for source, count in lost.items():
            if source and not self._force and count > max(FEW, had[source] - count):
                raise _refusal(f"{source} has lost {count:,} of its {had[source]:,} records")
        if absent := next((name for name in self._missing if not had[name]), None):
            raise SourceError(f"{absent} does not exist, and the index has no record from it. Check the path.")
        return gone + list(self._superseded(stored, strays)), shared

    def _has_left(self, hit: Json) -> bool:
        location = str(hit["_source"].get("image", ""))
        if not (is_named_by_path(hit["_id"], location) and is_gone(location)):
            return False
        return self._force or not _hollow_folder(Path(location_path(location)))

    def _superseded(self, stored: StoredIndex, strays: list[Json]) -> Iterator[tuple[str, int, int]]:
        """Records of files that have moved into the run's sources, where a record has all that they have."""
        for chunk in chunks(strays, CHUNK):
            digests = {hit["_id"]: Stamp.from_terms(hit["fields"]["semfeat.stamp"]).picture for hit in chunk}
            copies = find_copies(stored, set(digests.values()))
            heirs = {
                id_: [each.id for each in copies.get(picture, ()) if f"{LOOSE}/{each.id}" in self._offered][:FEW]
                for id_, picture in digests.items()
            }
            wanted = [Place(stored.name, each) for id_, theirs in heirs.items() if theirs for each in (id_, *theirs)]
            found = read_verbatim(stored.cluster, wanted) if wanted else []
            records = {each.place.id: each for each in found if isinstance(each, Verbatim)}
            for id_, theirs in heirs.items():
                if (old := records.get(id_)) and any(
                    _has_all(records[each], old) for each in theirs if each in records
                ):
                    yield id_, old.seq_no, old.primary_term

    def _verdict(self, hit: Json, origin: str, roots: dict[str, tuple[str, str]]) -> tuple[str, bool]:
        """Which of the run's sources has this origin, if any, and whether it has lost the record."""
        if origin != LOOSE:
            source = self._listings.get(origin, "")
            return source, bool(source) and f"{origin}/{hit['_id']}" not in self._offered
        file = location_path(str(hit["_source"].get("image", "")))
        root = next((root for root in roots if file.startswith(root)), None)
        if root is None:
            return "", False
        folder, link = roots[root]
        if f"{origin}/{hit['_id']}" in self._offered:
            return folder, False
        if self._excluded.covers(file) or self._excluded.covers(link + file[len(root) :]):
            return "", True
        if os.path.lexists(file):
            return folder, False
        if not self._force and not Path(root).exists():
            raise _refusal(f"a link leads to {root}, which had pictures and is now away, like an unmounted disk")
        if not self._force and (hollow := _hollow_folder(Path(file))):
            raise _refusal(f"{hollow} had pictures and is now empty, like a disk that is not mounted")
        return folder, True


def _has_all(heir: Verbatim, old: Verbatim) -> bool:
    theirs, own = Holdings.of(heir.source).leaves, Holdings.of(old.source).leaves
    corrections = [Corrections.of(concepts_of(each) or {}) for each in (old, heir)]
    return all(theirs.get(path) == value for path, value in own.items()) and corrections[0] in (
        Corrections(),
        corrections[1],
    )


def _withdraw(stored: StoredIndex, origins: dict[Place, set[str]], rate: float | None) -> None:
    annotator = cache(lambda: annotator_for(stored))

    def without_them(record: Verbatim) -> Json:
        held = Holdings.of(record.source)
        if not held.sources.keys() - origins[record.place]:
            return record.source
        held = held.withdrawn(origins[record.place])
        semfeat = with_given(record.source["semfeat"] | {"stamp": held.stamp.terms()}, held.given)
        return held.fields | {"image": record.source.get("image"), "semfeat": semfeat}

    def edits(records: Sequence[Verbatim]) -> list[Edit]:
        sources = [(record.place.id, without_them(record)) for record in records]
        found = recomputed(annotator(), sources)
        return [replace(edit, fields=source) for edit, (_, source) in zip(found, sources, strict=True)]

    def refuse(failure: Failure) -> None:
        raise ClusterError(f"Cannot take the pruned fields out of {failure.id!r}: {failure.cause}")

    Rewriter.from_index(stored, Pace(rate)).rewrite(origins, edits, Account("Pruning", None, no_progress, refuse))


def _hollow_folder(file: Path) -> Path | None:
    """The nearest folder above a missing file, if it is empty or a link that leads nowhere."""
    nearest = next(folder for folder in file.parents if os.path.lexists(folder))
    return nearest if not nearest.exists() or (nearest.is_dir() and not any(nearest.iterdir())) else None


def _refusal(cause: str, remedy: str = "If that is as it should be, add --force") -> SourceError:
    return SourceError(f"The pictures were ingested, but nothing was pruned: {cause}. {remedy} and run again.")
