"""What every kind of table is read into."""

import base64
import datetime
import decimal
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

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


def json_safe(value: Any) -> Any:
    """What Parquet or a program gives, as JSON can hold it."""
    match value:
        case _ if hasattr(value, "tolist"):  # NumPy's numbers and arrays
            return json_safe(value.tolist())
        case str() | None:
            return value
        case int():
            return value if abs(value) < 2**63 else str(value)
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {str(key): json_safe(item) for key, item in value.items()}
        case list() | tuple():
            return [json_safe(item) for item in value]
        case set() | frozenset():
            return sorted(map(json_safe, value), key=str)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case decimal.Decimal() if decimal.Decimal(repr(float(value))) == value:
            return float(value)
        case bytes():
            return base64.b64encode(value).decode("ascii")
    return str(value)
