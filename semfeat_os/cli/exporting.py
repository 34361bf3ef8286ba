"""Every match of a search, as JSONL or CSV."""

import csv
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

from semfeat_os.records import Json

if TYPE_CHECKING:
    from semfeat_os.search.hits import Hit


class ExportFormat(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"


def export(hits: Iterable["Hit"], as_: ExportFormat) -> None:
    """Writes to stdout."""
    if as_ == ExportFormat.JSONL:
        sys.stdout.writelines(_lines(hits))
        return
    # The header needs every record's fields, and the matches may not fit in memory.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as kept:
        kept.writelines(_lines(hits))
        kept.seek(0)
        columns = dict.fromkeys(name for line in kept for name in json.loads(line))
        kept.seek(0)
        writer = csv.DictWriter(sys.stdout, list(columns) or ["id"], lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: _cell(value) for name, value in json.loads(line).items()} for line in kept)


def _lines(hits: Iterable["Hit"]) -> Iterator[str]:
    for hit in hits:
        ours: Json = {"id": hit.id} if hit.fields.get("id", hit.id) == hit.id else {"_id": hit.id}
        yield json.dumps(ours | hit.fields | {"semfeat.labels": hit.labels}, ensure_ascii=False, default=str) + "\n"


def _cell(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
