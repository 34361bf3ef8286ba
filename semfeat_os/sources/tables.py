"""Reads any table that a user hands us: manifests, labels, groups and queries."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.sources.delimited import delimited_rows
from semfeat_os.sources.jsonl import jsonl_rows
from semfeat_os.sources.rows import Row

_DELIMITED, _JSONL, _PARQUET = (".csv", ".tsv", ".tab", ".txt"), (".jsonl", ".ndjson", ".json"), (".parquet", ".pq")
TABLE_SUFFIXES = _DELIMITED + _JSONL + _PARQUET


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = (), typed: bool = False
) -> Iterator[Row]:
    """Streams a CSV, TSV, JSONL or Parquet file. A bad row has a `problem`; a bad file raises `SourceError`.

    The `required` columns must exist, though a row may leave them empty. They and the `optional` ones match in any
    letter case, and come back spelled as given. CSV cells are text, unless `typed` and in some other column.
    """
    path, named = Path(path), (*required, *optional)
    suffix = path.suffix.lower()
    try:
        if suffix in _DELIMITED:
            yield from delimited_rows(path, required, named, typed)
        elif suffix in _JSONL:
            yield from jsonl_rows(path, required, named)
        elif suffix in _PARQUET:
            from semfeat_os.sources.parquet import parquet_rows

            yield from parquet_rows(path, required, named)
        else:
            raise SourceError(f"{path} is not a table that can be read. Save it as .csv, .tsv, .jsonl or .parquet.")
    except OSError as error:
        raise SourceError(f"{path} cannot be read: {error.strerror or error}.") from error


def read_complete_rows(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """`read_table` for files of which every row matters: one that is bad or lacks a required value is an error."""
    for row in read_table(path, required, optional):
        problem = row.problem or next((f"no {name}" for name in required if row.values.get(name, "") == ""), None)
        if problem:
            raise SourceError(f"{path}, line {row.line}: {problem}.")
        yield row


def count_rows(path: Path, required: Sequence[str]) -> int:
    suffix = path.suffix.lower()
    if suffix in _PARQUET:
        from semfeat_os.sources.parquet import parquet_length

        return parquet_length(path)
    if suffix in _JSONL:
        with path.open("rb") as file:
            return sum(not line.isspace() for line in file)
    return sum(1 for _ in read_table(path, required))
