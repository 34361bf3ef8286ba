"""Keeps the records that failed in a manifest that can be ingested again."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self, TextIO

from semfeat_os.errors import SourceError, UsageError
from semfeat_os.records import Failure
from semfeat_os.settings import drafted

CAUSE_KEY = "semfeat_error"
_START = f'{{"{CAUSE_KEY}":'.encode()


def is_failure_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_START)) == _START
    except OSError:
        return False


class FailureFile:
    """A context manager that writes beside `path` and moves the result there at the end, so `path` may be a source.

    Where it is among `sources`, it is removed once all of its records succeed, and kept if the run is cut short.
    """

    def __init__(self, path: str | Path, sources: Sequence[str | Path] = ()) -> None:
        self.path = Path(path)
        self.count = 0
        if self.path.suffix.lower() not in (".jsonl", ".ndjson"):
            raise UsageError(f"The file for failed records must end in .jsonl, and {path} does not.")
        if self.path.exists() and self.path.stat().st_size and not is_failure_file(self.path):
            raise UsageError(f"{path} exists and is not a list of failed records. Name another file.")
        self._is_source = os.path.realpath(path) in map(os.path.realpath, sources)
        self._writing = ExitStack()
        self._file: TextIO | None = None

    def __enter__(self) -> Self:
        return self

    def add(self, failure: Failure) -> None:
        own = {CAUSE_KEY: failure.cause, "id": failure.id, "image": failure.image}
        line = json.dumps(own | failure.fields | own, ensure_ascii=False, default=str)
        try:
            if self._file is None:
                draft = self._writing.enter_context(drafted(self.path))
                self._file = self._writing.enter_context(draft.open("w", encoding="utf-8", errors="replace"))
            self._file.write(line + "\n")
        except OSError as error:
            raise SourceError(f"Failed records cannot be written to {self.path}: {error.strerror}.") from error
        self.count += 1

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._file is not None:
            # An earlier list is worth more than that of a run which was cut short.
            self._writing.__exit__(*((kind, error, traceback) if self.path.exists() else (None, None, None)))
        elif error is None and self._is_source:
            self.path.unlink(missing_ok=True)
