"""Keeps the records that failed in a manifest that can be ingested again, until they succeed."""

# ruff: noqa: PTH118

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self, TextIO

from semfeat_os.errors import SourceError, UsageError
from semfeat_os.records import Failure, Json
from semfeat_os.settings import drafted
from semfeat_os.sources.files import location_path, path_location
from semfeat_os.sources.ids import StringSet

CAUSE_KEY = "semfeat_error"
RUN_KEY = "semfeat_run"
"""The `index` that a row was meant for, and the manifest or archive that was its `listing`, if one was."""
FORMAT = 1
_START = f'{{"{CAUSE_KEY}":'.encode()


@dataclass(frozen=True, slots=True)
class ListedFailure(Failure):
    listing: str = ""


def is_failure_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_START)) == _START
    except OSError:
        return False


def run_of(row: Json) -> dict[str, str]:
    """Empty for the rows of an earlier release."""
    run = row.get(RUN_KEY)
    return {key: str(run[key]) for key in ("index", "listing") if key in run} if isinstance(run, dict) else {}


def check_retry(path: Path, index: str) -> None:
    """Refuses a file of failures that has nothing for this index."""
    if index not in (indexes := {run_of(row).get("index", index) for row in _rows(path)}):
        raise UsageError(f"The records in {path} failed in {', '.join(sorted(indexes))}. Name that with --index.")


class FailureFile:
    """A context manager that writes beside `path` and moves the result there at the end, so `path` may be a source.

    An earlier row stays until a run on its index has tried its record or its source again, and was not cut short.
    With None for `sources`, the run tries all of the index.
    """

    def __init__(self, path: str | Path, sources: Sequence[str | Path] | None = (), index: str | None = None) -> None:
        self.path = Path(path)
        self.count = 0
        if self.path.suffix.lower() not in (".jsonl", ".ndjson"):
            raise UsageError(f"The file for failed records must end in .jsonl, and {path} does not.")
        self._has_earlier = is_failure_file(self.path)
        if self.path.exists() and self.path.stat().st_size and not self._has_earlier:
            raise UsageError(f"{path} exists and is not a list of failed records. Name another file.")
        self._index = index
        self._sources = set(map(os.path.realpath, sources or ()))
        self._everything = sources is None
        self._writing = ExitStack()
        self._file: TextIO | None = None

    def __enter__(self) -> Self:
        self._keys = self._writing.enter_context(closing(StringSet()))
        return self

    def tried(self, id_: str, fields: Json | None = None) -> None:
        """Notes a record of this run: with `fields`, only as far as it has those."""
        if self._has_earlier:
            self._keys.add(_key("id", id_))
            self._keys.add(_key("tried", id_, fields))

    def add(self, failure: Failure) -> None:
        own: Json = {CAUSE_KEY: failure.cause, "id": failure.id, "image": failure.image}
        if self._index:
            listing = {"listing": path_location(failure.listing)} if isinstance(failure, ListedFailure) else {}
            own[RUN_KEY] = {"format": FORMAT, "index": self._index} | listing
        self._keys.add(_key("failed", failure.id, run_of(own)))
        self._write(own | failure.fields | own)
        self.count += 1

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        def stays(row: Json) -> bool:
            repeated = _key("failed", row.get("id"), run_of(row)) in self._keys
            return not repeated and (kind is not None or not self._is_settled(row))

        with self._writing:
            if is_failure_file(self.path) and (self._file or not all(map(stays, _rows(self.path)))):
                for row in filter(stays, _rows(self.path)):
                    self._write({CAUSE_KEY: ""} | row)
                if self._file is None:
                    self.path.unlink()

    def _is_settled(self, row: Json) -> bool:
        run, id_ = run_of(row), row.get("id")
        if run.get("index", self._index) != self._index:
            return False
        if os.path.realpath(self.path) in self._sources:
            return True
        if not run:
            return _key("id", id_) in self._keys
        fields = {name: value for name, value in row.items() if name not in (CAUSE_KEY, RUN_KEY, "id", "image")}
        if self._everything or any(_key("tried", id_, each) in self._keys for each in (fields, None)):
            return True
        if "listing" in run:
            return os.path.realpath(location_path(run["listing"])) in self._sources
        file = location_path(str(row.get("image")))
        return any(os.path.join(file, "").startswith(os.path.join(source, "")) for source in self._sources)

    def _write(self, row: Json) -> None:
        try:
            if self._file is None:
                draft = self._writing.enter_context(drafted(self.path))
                self._file = self._writing.enter_context(draft.open("w", encoding="utf-8", errors="replace"))
            self._file.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")
        except OSError as error:
            raise SourceError(f"Failed records cannot be written to {self.path}: {error.strerror}.") from error


def _key(*parts: object) -> str:
    return json.dumps(parts, sort_keys=True, default=str)


def _rows(path: Path) -> Iterator[Json]:
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in filter(str.strip, file):
            try:
                row = json.loads(line)
            except ValueError:
                row = None
            yield row if isinstance(row, dict) else {CAUSE_KEY: "the line is no JSON object", "line": line.strip()}
