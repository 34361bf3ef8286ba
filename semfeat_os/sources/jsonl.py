"""Reads tables with one JSON object a line."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from semfeat_os.errors import SourceError
from semfeat_os.records import Json
from semfeat_os.sources.rows import HEADER_ROWS, Row, require_columns, respelled

MAX_ROW_BYTES = 16 * 2**20

# orjson would refuse the NaN that pandas writes, and round long integers.
_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None,
    parse_int=lambda digits: int(digits) if len(digits) <= 20 and abs(int(digits)) < 2**63 else digits,
    parse_float=lambda digits: number if math.isfinite(number := float(digits)) else digits,
)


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
    start = list(itertools.islice(_objects(path), HEADER_ROWS))
    if start and all(row.problem for row in start):
        raise SourceError(f"{path}, line {start[0].line}: {start[0].problem}. Save one JSON object a line, as UTF-8.")
    if start:
        require_columns(path, dict.fromkeys(key for row in start for key in row.values), required)
    for row in _objects(path):
        yield Row(row.line, respelled(row.values, named), row.problem)


def _objects(path: Path) -> Iterator[Row]:
    # Bytes that are not UTF-8 are let through, so that they fail their own row only.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES), ""), start=1):
            if len(line) == MAX_ROW_BYTES:
                raise SourceError(f"{path}, line {number}: longer than the limit of {MAX_ROW_BYTES:,} characters.")
            if not line.isspace():
                try:
                    yield Row(number, parse_object(line))
                except ValueError as error:
                    yield Row(number, {}, str(error))
