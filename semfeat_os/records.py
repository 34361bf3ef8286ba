"""The one record that carries a picture from its source to the index, and the account of a run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

Json = dict[str, Any]
Progress = Callable[[str, int, int | None], None]
"""Called with a task's name, the steps done so far, and their total where it is known."""


def no_progress(task: str, done: int, total: int | None) -> None:
    """The `Progress` of callers that show none."""


class Picture(Protocol):
    """Where a picture's bytes are. Both methods raise `PictureError`, and may run on any thread."""

    @property
    def location(self) -> str:
        """The absolute path or URL, without secrets, as it is stored and as a manifest can name it."""

    def version(self) -> str:
        """Changes when the bytes may have changed, and costs far less than reading them."""

    def read(self) -> bytes:
        """The encoded picture."""


@dataclass(frozen=True, slots=True)
class Record:
    """One picture with the fields that its source gives it (`caption`, `tags` and any others)."""

    id: str
    picture: Picture
    fields: Json = field(default_factory=dict)
    path: str = ""
    """The way to the picture from its source's root, with `/`, where its words are to be searched."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A record that was offered and not written, with enough of it to be offered again."""

    id: str
    image: str
    cause: str
    fields: Json = field(default_factory=dict)

    @classmethod
    def of(cls, record: Record, cause: str) -> "Failure":
        return cls(record.id, record.picture.location, cause, record.fields)


@dataclass(slots=True)
class Summary:
    """The account of a run: offered = written + unchanged + failed."""

    offered: int = 0
    written: int = 0
    unchanged: int = 0
    failed: int = 0
    encoded: int = 0
    """How many pictures went through the model."""
    deleted: int = 0
    seconds: float = 0.0
    moved: int = 0
    """How many of the written records followed their file from another path."""
    kept_out: int = 0
    """Photos that were not offered, since they have been removed from the index."""
    skipped: dict[str, int] = field(default_factory=dict)
    """Files that are not pictures, and so were not offered, by suffix."""


def values_at(source: object, name: str) -> list[object]:
    """Every value of a dotted field, whether `_source` spells it with nested objects, arrays or dotted keys."""
    if isinstance(source, list):
        return [value for item in source for value in values_at(item, name)]
    if not name:
        return [] if source is None else [source]
    if not isinstance(source, dict):
        return []
    return [
        value
        for key, inner in source.items()
        if name == key or name.startswith(f"{key}.")
        for value in values_at(inner, name[len(key) + 1 :])
    ]


class Gap(Failure):
    """A failure behind which the source may have records whose ids are unknown."""
