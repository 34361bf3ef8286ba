"""What every kind of table is read into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.records import Json

HEADER_ROWS = 100
"""How far into a file its columns are looked for."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    """Where the row starts, counted from 1."""
    values: Json
    """JSON-safe, without the empty ones."""
    problem: str | None = None
    """Why the row cannot be used; `values` then holds whatever could be read."""


def folded(name: str) -> str:
    """A column's name without its letter case and stray spaces."""
    return " ".join(name.lower().split())


def respelled(values: Json, names: tuple[str, ...]) -> Json:
    """The values that are not null, with the keys that match `names` in another letter case spelled as there."""
    keys = _respelled_keys(tuple(values), names)
    return {key: value for key, value in zip(keys, values.values(), strict=True) if value is not None}


@lru_cache(maxsize=64)
def _respelled_keys(keys: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    missing = {folded(name): name for name in names if name not in keys}
    return [missing.pop(folded(key), key) for key in keys]


def require_columns(path: Path, found: Iterable[str], required: Sequence[str]) -> None:
    found = [name for name in found if name]
    present = set(map(folded, found))
    if missing := [name for name in required if folded(name) not in present]:
        columns = ", ".join(found)[:300] or "none"
        raise SourceError(
            f"{path} has no column named {' or '.join(map(repr, missing))}. Its columns are: {columns}. "
            "Rename the column, or say which one to use."
        )
