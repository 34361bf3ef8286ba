"""Deletes the records that a source once offered and offers no longer."""

# ruff: noqa: PTH118

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from semfeat_os.annotation.stamp import Stamp, digest
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.scan import scan
from semfeat_os.errors import ClusterError, SourceError
from semfeat_os.records import Failure, Gap, Json, Record
from semfeat_os.sources.failures import is_failure_file
from semfeat_os.sources.files import location_path
from semfeat_os.sources.ids import StringSet
from semfeat_os.sources.reading import Source
from semfeat_os.store.index import StoredIndex

LOOSE = "loose"
"""The origin of pictures that no manifest or archive listed. Their location says which folder they are from."""
FEW = 4
"""So many deletions are never taken for a sign of a missing disk."""


@lru_cache(maxsize=64)
def origin_of(source: Source) -> str:
    return digest(os.fsencode(source.name).hex()) if source.kind in ("manifest", "tar") else LOOSE


class Pruning:
    """Sees a run's records go by, and then deletes the others. `force` accepts a source that looks unmounted."""

    def __init__(self, sources: Sequence[Source], force: bool) -> None:
        # A record leaves a file of failures by succeeding.
        listings = (each for each in sources if origin_of(each) != LOOSE and not is_failure_file(Path(each.name)))
        self._listings = {origin_of(each): each.name for each in listings}
        self._folders = [os.path.join(each.name, "") for each in sources if each.kind == "folder"]
        self._force = force
        self._offered = StringSet()
        self._gap: Failure | None = None

    def close(self) -> None:
        self._offered.close()

    def noting(self, items: Iterable[tuple[Source, Record | Failure]]) -> Iterator[tuple[Source, Record | Failure]]:
        for source, item in items:
            self._offered.add(item.id)
            if isinstance(item, Gap):
                self._gap = self._gap or item
            yield source, item

    def run(self, stored: StoredIndex, writer: BulkWriter) -> int:
        """How many records were deleted. One that somebody has just written again is not."""
        if self._gap:
            cause = f"{self._gap.image or self._gap.id}: {self._gap.cause}"
            raise _refusal(f"a part of a source could not be read ({cause})", "Mend that")
        deleted = 0
        for outcome in writer.write(self._deletions(stored)):
            if outcome.error and outcome.status != 409:
                raise ClusterError(f"Cannot delete {outcome.action.line['delete']['_id']!r}: {outcome.error}")
            deleted += outcome.status == 200
        stored.cluster.refresh(stored.name)
        return deleted

    def _deletions(self, stored: StoredIndex) -> Iterator[Action]:
        gone: dict[str, list[tuple[str, int, int]]] = {name: [] for name in (*self._listings.values(), *self._folders)}
        kept = dict.fromkeys(gone, 0)
        body = {"_source": ["image"], "docvalue_fields": ["semfeat.stamp"], "seq_no_primary_term": True}
        for hit in scan(stored.cluster, stored.name, body):
            source, file = self._source_of(hit)
            if source is None:
                continue
            if hit["_id"] in self._offered or (file and os.path.lexists(file)):
                kept[source] += 1
                continue
            if file and not self._force and (hollow := _hollow_folder(Path(file))):
                raise _refusal(f"{hollow} had pictures and is now empty, like a disk that is not mounted")
            gone[source].append((hit["_id"], hit["_seq_no"], hit["_primary_term"]))
        for source, records in gone.items():
            if not self._force and len(records) > max(FEW, kept[source]):
                raise _refusal(f"{source} has lost {len(records):,} of its {len(records) + kept[source]:,} records")
        return (
            Action({"delete": {"_index": stored.name, "_id": id_, "if_seq_no": seq_no, "if_primary_term": term}})
            for records in gone.values()
            for id_, seq_no, term in records
        )

    def _source_of(self, hit: Json) -> tuple[str | None, str | None]:
        """Which of the run's sources wrote the record and, if that is a folder, the picture's path."""
        origin = Stamp.from_terms(hit.get("fields", {}).get("semfeat.stamp", ())).origin
        if origin != LOOSE:
            return self._listings.get(origin), None
        file = location_path(str(hit["_source"].get("image", "")))
        return next((folder for folder in self._folders if file.startswith(folder)), None), file


def _hollow_folder(file: Path) -> Path | None:
    """The nearest folder above a missing file, if it is empty or a link that leads nowhere."""
    nearest = next(folder for folder in file.parents if os.path.lexists(folder))
    return nearest if not nearest.exists() or (nearest.is_dir() and not any(nearest.iterdir())) else None


def _refusal(cause: str, remedy: str = "If that is as it should be, add --force") -> SourceError:
    return SourceError(f"The pictures were ingested, but nothing was pruned: {cause}. {remedy} and run again.")
