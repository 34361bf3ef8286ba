"""Reads Parquet tables."""

import base64
import datetime
import decimal
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from semfeat_os.errors import SourceError
from semfeat_os.sources.rows import Row, require_columns, respelled


def parquet_rows(path: Path, required: Sequence[str], named: tuple[str, ...]) -> Iterator[Row]:
    try:
        with path.open("rb") as file, pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
            require_columns(path, table.schema_arrow.names, required)
            schema = pa.schema([_python_readable(column) for column in table.schema_arrow])
            batches = table.iter_batches(1024, use_threads=False)
            rows = (row for batch in batches for row in batch.cast(schema, safe=False).to_pylist())
            for number, row in enumerate(rows, start=1):
                yield Row(number, respelled(_json_safe(row), named))
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise SourceError(f"{path} cannot be read as Parquet: {error}") from error


def parquet_length(path: Path) -> int:
    with path.open("rb") as file:
        return int(pq.read_metadata(file).num_rows)


def _python_readable(column: pa.Field) -> pa.Field:
    """Python's datetime holds no nanoseconds."""
    return column.with_type(pa.timestamp("us", column.type.tz)) if pa.types.is_timestamp(column.type) else column


def _json_safe(value: Any) -> Any:
    match value:
        case str() | None:
            return value
        case int():
            return value if abs(value) < 2**63 else str(value)
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {key: _json_safe(item) for key, item in value.items()}
        case list() | tuple():
            return [_json_safe(item) for item in value]
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case decimal.Decimal() if decimal.Decimal(repr(float(value))) == value:
            return float(value)
        case bytes():
            return base64.b64encode(value).decode("ascii")
    return str(value)
