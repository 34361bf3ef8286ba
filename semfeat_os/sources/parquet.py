"""Reads Parquet tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from semfeat_os.errors import SourceError
from semfeat_os.sources.rows import Row, json_safe, require_columns, respelled


def parquet_rows(path: Path, required: Sequence[str], named: tuple[str, ...]) -> Iterator[Row]:
    try:
        with path.open("rb") as file, pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
            require_columns(path, table.schema_arrow.names, required)
            schema = pa.schema([_python_readable(column) for column in table.schema_arrow])
            batches = table.iter_batches(1024, use_threads=False)
            rows = (row for batch in batches for row in batch.cast(schema, safe=False).to_pylist())
            for number, row in enumerate(rows, start=1):
                yield Row(number, respelled(json_safe(row), named))
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise SourceError(f"{path} cannot be read as Parquet: {error}") from error


def parquet_length(path: Path) -> int:
    with path.open("rb") as file:
        return int(pq.read_metadata(file).num_rows)


def _python_readable(column: pa.Field) -> pa.Field:
    """Python's datetime holds no nanoseconds."""
    return column.with_type(pa.timestamp("us", column.type.tz)) if pa.types.is_timestamp(column.type) else column
