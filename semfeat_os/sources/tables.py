"""Reads any table that a user hands us: manifests, labels, groups and queries."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from semfeat_os.errors import SourceError
from semfeat_os.records import Json
from semfeat_os.sources.delimited import delimited_rows
from semfeat_os.sources.json_arrays import array_items, is_array
from semfeat_os.sources.rows import HEADER_ROWS, Row, require_columns, respelled
from semfeat_os.sources.text import open_text

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".lst", ".list")
_JSON, _PARQUET, _WORKBOOKS = (".jsonl", ".ndjson", ".json"), (".parquet", ".pq"), (".xlsx", ".xlsm")
_GZIPPED = tuple(f"{suffix}.gz" for suffix in DELIMITED_SUFFIXES + _JSON)
TABLE_SUFFIXES = DELIMITED_SUFFIXES + _JSON + _PARQUET + _WORKBOOKS + _GZIPPED

MAX_ROW_BYTES = 16 * 2**20

# orjson would refuse the NaN that pandas writes, and round long integers.
_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None,
    parse_int=lambda digits: int(digits) if len(digits) <= 20 and abs(int(digits)) < 2**63 else digits,
    parse_float=lambda digits: number if math.isfinite(number := float(digits)) else digits,
)


def table_suffix(path: Path) -> str:
    """What it holds, under any `.gz`."""
    return (path.with_suffix("") if path.name.lower().endswith(_GZIPPED) else path).suffix.lower()


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = (), typed: bool = False
) -> Iterator[Row]:
    """Streams CSV, TSV, JSON, Parquet or a workbook. A bad row has a `problem`; a bad file raises `SourceError`.

    The `required` columns must exist, though a row may leave them empty. They and the `optional` ones match in any
    letter case, and come back spelled as given. CSV cells are text, unless `typed` and in some other column.
    """
    path, named = Path(path), (*required, *optional)
    suffix = table_suffix(path)
    try:
        if suffix in DELIMITED_SUFFIXES:
            yield from delimited_rows(path, required, named, typed)
        elif suffix in _JSON:
            yield from jsonl_rows(path, required, named)
        elif suffix in _PARQUET:
            from semfeat_os.sources.parquet import parquet_rows

            yield from parquet_rows(path, required, named)
        elif suffix in _WORKBOOKS:
            from semfeat_os.sources.workbooks import workbook_rows

            yield from workbook_rows(path, required, named, typed)
        else:
            raise SourceError(f"{path} is not a table that can be read. Save it as .csv, .xlsx, .json or .parquet.")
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
    suffix = table_suffix(path)
    if suffix in _PARQUET:
        from semfeat_os.sources.parquet import parquet_length

        return parquet_length(path)
    if suffix in _JSON:
        return sum(1 for _ in _json_texts(path))
    return sum(1 for _ in read_table(path, required))


def parse_object(text: str) -> Json:
    """Raises `ValueError` unless the text is a JSON object that OpenSearch can store."""
    try:
        value = _DECODER.decode(text)
        orjson.dumps(value)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}") from None
    except (RecursionError, TypeError):
        raise ValueError("not UTF-8 text, or nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value


def jsonl_rows(path: Path, required: Sequence[str], named: tuple[str, ...]) -> Iterator[Row]:
    start = list(itertools.islice(_objects(path, required), HEADER_ROWS))
    if start and all(row.problem for row in start):
        raise SourceError(
            f"{path}, line {start[0].line}: {start[0].problem}. Save one JSON object a line, or a .json array."
        )
    if start:
        require_columns(path, dict.fromkeys(key for row in start for key in row.values), required)
    for row in _objects(path, required):
        yield Row(row.line, respelled(row.values, named), row.problem)


def _objects(path: Path, required: Sequence[str]) -> Iterator[Row]:
    for line, text in _json_texts(path):
        # A list of strings is a table of one column.
        bare = len(required) == 1 and text.startswith('"')
        try:
            yield Row(line, parse_object(f"{{{json.dumps(required[0])}:{text}}}" if bare else text))
        except ValueError as error:
            yield Row(line, {}, str(error))


def _json_texts(path: Path) -> Iterator[tuple[int, str]]:
    # Bytes that are not in the file's encoding are let through, so that they fail their own row only.
    with open_text(path, errors="surrogateescape") as file:
        array = table_suffix(path) == ".json" and is_array(file)
    with open_text(path, errors="surrogateescape") as file:
        if array:
            yield from array_items(path, file, MAX_ROW_BYTES)
            return
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES), ""), start=1):
            if len(line) == MAX_ROW_BYTES:
                raise SourceError(f"{path}, line {number}: longer than the limit of {MAX_ROW_BYTES:,} characters.")
            if not line.isspace():
                yield number, line
