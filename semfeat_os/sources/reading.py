"""One stream of records from any mix of folders, picture files, manifests, archives and URLs."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from semfeat_os.errors import SourceError, UsageError
from semfeat_os.records import Failure, Record
from semfeat_os.sources.archives import ARCHIVE_SUFFIXES, TAR_SUFFIXES, check_tar, tar_records
from semfeat_os.sources.companions import FORMAT_NAMES, is_picture_name
from semfeat_os.sources.failures import RUN_KEY, is_failure_file, run_of
from semfeat_os.sources.files import folder_records, location_path
from semfeat_os.sources.globs import NOTHING_EXCLUDED, Excluded
from semfeat_os.sources.ids import StringSet, is_url, picture_id, repeat_cause, without_secrets
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.manifests import check_manifest, manifest_length, manifest_records
from semfeat_os.sources.memory import dict_records
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.tables import TABLE_SUFFIXES
from semfeat_os.sources.zips import ZIP_SUFFIX, zip_records


@dataclass(frozen=True, slots=True)
class Source:
    kind: Literal["folder", "picture", "manifest", "tar", "zip", "url", "dicts"]
    name: str = field(repr=False)
    missing: bool = False
    """It is no longer there, and offers nothing."""
    dicts: Iterable[Any] = field(default=(), repr=False, compare=False)

    @property
    def is_listing(self) -> bool:
        return self.kind in ("manifest", "tar", "zip", "dicts")

    @property
    def is_retry(self) -> bool:
        return self.kind == "manifest" and is_failure_file(Path(self.name))


class Offer(NamedTuple):
    source: Source
    item: Record | Failure
    turn: int
    """Rises where a source goes on to offer what an earlier one has. No turn has a record twice."""


def read_sources(sources: Sequence[str | Path], options: SourceOptions) -> Iterator[Record | Failure]:
    """Streams every record in a fixed order. A source that is missing or empty raises at the call."""
    return (offer.item for offer in sourced_records(checked_sources(sources, options), options))


def count_records(sources: Sequence[str | Path], options: SourceOptions) -> int | None:
    """About how many items `read_sources` gives, or None where finding out means reading archives."""
    return count_offers(checked_sources(sources, options), options)


def count_offers(sources: list[Source], options: SourceOptions, excluded: Excluded = NOTHING_EXCLUDED) -> int | None:
    if any(source.kind in ("tar", "dicts") for source in sources):
        return None
    with closing(_Reader(options, excluded, Counter())) as reader:
        return sum(
            manifest_length(Path(each.name), options) if each.kind == "manifest" else sum(1 for _ in reader.items(each))
            for each in sources
            if not each.missing
        )


def sourced_records(
    sources: list[Source],
    options: SourceOptions,
    index: str | None = None,
    excluded: Excluded = NOTHING_EXCLUDED,
    skipped: Counter[str] | None = None,
) -> Iterator[Offer]:
    """An id may come again only with the same picture, from a source that can have something to add."""
    overlap = any(source.kind == "manifest" and (len(sources) > 1 or source.is_retry) for source in sources)
    turn = 0
    reader = _Reader(options, excluded, Counter() if skipped is None else skipped)
    with closing(StringSet()) as ids, closing(StringSet()) as pairs, closing(reader):
        present = reader.without_paired_raws([source for source in sources if not source.missing])
        items = (pair for source in present for pair in _attributed(source, reader.items(source), index))
        for source, group in groupby(items, lambda pair: pair[0]):
            giver, next_turn = f"from {source.name}" if source.is_listing else "files", turn + 1
            for _, item in group:
                if isinstance(item, Failure):
                    yield Offer(source, item, turn)
                elif ids.add(item.id):
                    if overlap:
                        pairs.add(f"{item.picture.location}\0{item.id}")
                        pairs.add(f"{giver}\0{item.id}")
                    yield Offer(source, item, turn)
                elif f"{item.picture.location}\0{item.id}" in pairs and pairs.add(f"{giver}\0{item.id}"):
                    yield Offer(source, item, turn := next_turn)
                # A bare file's id is its path, so its repeat is the same picture with nothing to add.
                elif source.kind not in ("folder", "picture"):
                    yield Offer(source, Failure.of(item, repeat_cause(item.id)), turn)


def _attributed(
    source: Source, items: Iterator[Record | Failure], index: str | None
) -> Iterator[tuple[Source, Record | Failure]]:
    """A failed record is offered again in the name of its own source, and only to the index that it was meant for."""
    if not source.is_retry:
        yield from ((source, item) for item in items)
        return
    for item in items:
        run, own = run_of(item.fields), source
        if "listing" in run:
            own = Source("manifest", location_path(run["listing"]))
        elif run and item.fields.keys() == {RUN_KEY}:
            own = Source("picture", source.name)
        if index is None or run.get("index", index) == index:
            yield own, replace(item, fields={name: value for name, value in item.fields.items() if name != RUN_KEY})


class _Reader:
    def __init__(self, options: SourceOptions, excluded: Excluded, skipped: Counter[str]) -> None:
        self._options = options
        self._excluded = excluded
        self._skipped = skipped
        self._visited = StringSet()
        self._locator = Locator.trusted(os.sep, options)

    def close(self) -> None:
        self._visited.close()

    def without_paired_raws(self, sources: list[Source]) -> list[Source]:
        """A shell's `*` names a RAW as well as its JPEG."""
        files = (self._locator.file(source.name) for source in sources if source.kind == "picture")
        raws = {str(Path(file.path).with_name(name)) for file in files for name in file.companions.raws}
        return [source for source in sources if source.name not in raws]

    def items(self, source: Source) -> Iterator[Record | Failure]:
        items = self._all(source)
        if source.kind == "folder" or not self._excluded:
            return items
        return (item for item in items if not self._is_excluded(source, item))

    def _is_excluded(self, source: Source, item: Record | Failure) -> bool:
        path = location_path(item.picture.location if isinstance(item, Record) else item.image)
        if source.kind in ("manifest", "dicts"):
            below = path.removeprefix(f"{Path(source.name).absolute().parent}{os.sep}")
            return self._excluded.within(source.name, below)
        return self._excluded.covers(path)

    def _all(self, source: Source) -> Iterator[Record | Failure]:
        options = self._options
        match source.kind:
            case "folder":
                yield from folder_records(source.name, self._visited, options.max_bytes, self._excluded, self._skipped)
            case "picture":
                file = self._locator.file(source.name)
                yield Record(picture_id(file), file, path=Path(source.name).name)
            case "manifest":
                yield from manifest_records(Path(source.name), options)
            case "tar":
                yield from tar_records(source.name, options, self._skipped)
            case "zip":
                yield from zip_records(source.name, options.max_bytes, self._skipped)
            case "dicts":
                yield from dict_records(source.dicts, options)
            case "url":
                picture = self._locator.picture(source.name)
                yield Record(picture_id(picture), picture, path=self._locator.below(picture))


def checked_sources(
    sources: Sequence[str | Path], options: SourceOptions, may_be_empty: bool = False, may_be_missing: bool = False
) -> list[Source]:
    if not sources or "" in sources:
        raise UsageError("Name a folder, a picture, a manifest, an archive or a URL to read.")
    distinct = list(dict.fromkeys(_classified(str(source), may_be_missing) for source in sources))
    for source in (each for each in distinct if not each.missing):
        if source.kind == "folder" and not may_be_empty:
            _check_folder(source.name)
        elif source.kind == "manifest":
            check_manifest(Path(source.name), options)
        elif source.kind == "tar":
            check_tar(source.name)
        elif source.kind == "zip" and not any(zip_records(source.name, options.max_bytes)):
            raise SourceError(f"{source.name} has no pictures.")
    return distinct


def _classified(source: str, may_be_missing: bool) -> Source:
    if is_url(source):
        if (shown := without_secrets(source)).partition("?")[0].lower().endswith(TABLE_SUFFIXES + ARCHIVE_SUFFIXES):
            raise SourceError(f"{shown} is a manifest or an archive. Download it first: a URL must be one picture.")
        return Source("url", source)
    path = Path(source)
    try:
        path.stat()
    except OSError as error:
        if may_be_missing and isinstance(error, FileNotFoundError) and "://" not in source:
            return replace(_of_file(path) or Source("folder", os.path.realpath(path)), missing=True)
        shown = without_secrets(source) if "://" in source else source
        reason = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read: {error.strerror}"
        raise SourceError(f"{shown} {reason}. Check the path, and that its disk is mounted.") from error
    if path.is_dir():
        return Source("folder", os.path.realpath(path))
    if path.is_file() and (found := _of_file(path)):
        return found
    raise SourceError(
        f"{source} is not a folder, a picture, a manifest (.csv, .tsv, .xlsx, .json, .jsonl, .parquet, .txt), "
        "a .zip or a .tar file."
    )


def _of_file(path: Path) -> Source | None:
    name = str(path.parent.resolve() / path.name)
    if is_picture_name(name):
        return Source("picture", name)
    if name.lower().endswith(TABLE_SUFFIXES):
        return Source("manifest", name)
    if name.lower().endswith(TAR_SUFFIXES):
        return Source("tar", name)
    return Source("zip", name) if name.lower().endswith(ZIP_SUFFIX) else None


def _check_folder(folder: str) -> None:
    unlisted = None
    with closing(StringSet()) as visited:
        for found in folder_records(folder, visited, 0):
            if isinstance(found, Record):
                return
            unlisted = unlisted or found
    if unlisted:
        raise SourceError(f"{unlisted.image}: {unlisted.cause}.")
    raise SourceError(
        f"{folder} has no pictures ({FORMAT_NAMES}). "
        "Check that it is mounted; a manifest or an archive must be named itself."
    )
