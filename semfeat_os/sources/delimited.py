"""Reads CSV and TSV as spreadsheets save them: any usual separator, with titles, empty rows and stray spaces."""

import csv
import io
import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.sources.cells import ColumnType
from semfeat_os.sources.quoting import split_rows
from semfeat_os.sources.rows import HEADER_ROWS, Row, folded, require_columns
from semfeat_os.sources.text import open_text

_DELIMITERS = ",;\t|"
_HEADER_CHARACTERS = 100_000
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Header:
    last_line: int
    delimiter: str
    names: list[str]


def delimited_rows(path: Path, required: Sequence[str], named: tuple[str, ...], typed: bool) -> Iterator[Row]:
    """Column names are lower-cased, except the `named` ones. With `typed`, the others get numbers and dates."""
    header = _find_header(path, required, named)
    types = _column_types(path, header, named) if typed else {}
    for row in _text_rows(path, header):
        for name, kind in types.items():
            if name in row.values and not row.problem:
                if (value := kind.convert(row.values[name])) is None:
                    del row.values[name]
                else:
                    row.values[name] = value
        yield row


def _find_header(path: Path, required: Sequence[str], named: tuple[str, ...]) -> _Header:
    """The first row with the most of the wanted columns, under the separator that splits it furthest."""
    with open_text(path, newline="") as file:
        start = file.read(_HEADER_CHARACTERS)
    if "\0" in start:
        raise SourceError(f'{path} is not text in an encoding that can be read. Save it as "CSV UTF-8".')
    needed, spellings = set(map(folded, required)), {folded(name): name for name in named}
    candidates = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
        for cells in itertools.islice(reader, HEADER_ROWS):
            names = [folded(cell) for cell in cells]
            wanted = len(needed.intersection(names)), len(spellings.keys() & names)
            filled = sum(map(bool, names))
            rank = (*wanted, filled > 1, -reader.line_num, filled, len(names))
            candidates.append((rank, _Header(reader.line_num, delimiter, [spellings.get(n, n) for n in names])))
    header = max(candidates, key=lambda pair: pair[0])[1] if candidates else _Header(0, ",", [])
    require_columns(path, header.names, required)
    if repeated := next((name for name in header.names if name and header.names.count(name) > 1), None):
        raise SourceError(f"{path}, line {header.last_line}: two columns are named {repeated!r}. Rename one.")
    return header


def _column_types(path: Path, header: _Header, named: tuple[str, ...]) -> dict[str, ColumnType]:
    types = {name: ColumnType(name, header.delimiter) for name in header.names if name and name not in named}
    for row in _text_rows(path, header):
        for name, kind in types.items():
            if name in row.values and not row.problem:
                kind.see(row.values[name])
    for name, kind in types.items():
        if kind.ambiguous_cell:
            message = "%s: column %r is kept as text, as %r can be read in two ways. Write 2024-01-31 or 1234.5."
            _log.warning(message, path, name, kind.ambiguous_cell)
    return types


def _text_rows(path: Path, header: _Header) -> Iterator[Row]:
    names = [name or f"column_{number}" for number, name in enumerate(header.names, start=1)]
    folded_names = [folded(name) for name in header.names]
    with open_text(path, newline="") as file:
        lines = itertools.islice(file, header.last_line, None)
        for row in split_rows(path, lines, header.last_line + 1, header.delimiter, len(names)):
            if row.problem:
                yield Row(row.line, {}, row.problem)
                continue
            cells = [_unwrapped(cell.strip()) for cell in row.texts]
            repeats_header = cells and cells[0].lower() == folded_names[0] and [*map(folded, cells)] == folded_names
            if any(cells) and not repeats_header:
                values = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
                problem = f"more cells than columns; quote any that contain {header.delimiter!r}"
                yield Row(row.line, values, problem if any(cells[len(names) :]) else None)


def _unwrapped(cell: str) -> str:
    """Exports write `="007"` to stop a spreadsheet from making it a number."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell
