"""From a grid of texts to rows, as spreadsheets lay them out: with titles, empty rows and stray spaces."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.sources.cells import ColumnType
from semfeat_os.sources.rows import Row, folded, require_columns

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Cells:
    line: int
    texts: list[str]
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Header:
    last_line: int
    delimiter: str
    names: list[str]


def best_header(rows: Iterable[tuple[str, Cells]], required: Sequence[str], named: tuple[str, ...]) -> Header:
    """The first row with the most of the wanted columns, under the separator that splits it furthest."""
    needed, spellings = set(map(folded, required)), {folded(name): name for name in named}
    candidates = []
    for delimiter, row in rows:
        names = [folded(cell) for cell in row.texts]
        wanted = len(needed.intersection(names)), len(spellings.keys() & names)
        filled = sum(map(bool, names))
        rank = (*wanted, filled > 1, -row.line, filled, len(names))
        candidates.append((rank, Header(row.line, delimiter, [spellings.get(n, n) for n in names])))
    return max(candidates, key=lambda pair: pair[0])[1] if candidates else Header(0, ",", [])


def check_header(path: Path, header: Header, required: Sequence[str]) -> None:
    require_columns(path, header.names, required)
    if repeated := next((name for name in header.names if name and header.names.count(name) > 1), None):
        raise SourceError(f"{path}, line {header.last_line}: two columns are named {repeated!r}. Rename one.")


Sheet = tuple[Header, Callable[[], Iterable[Cells]]]
"""A header, and a way to read the rows below it."""


def grid_rows(path: Path, sheets: Sequence[Sheet], named: tuple[str, ...], typed: bool) -> Iterator[Row]:
    """Column names are lower-cased, except the `named` ones. With `typed`, the others get numbers and dates."""
    types = _column_types(path, sheets, named) if typed else {}
    for row in _all_rows(sheets):
        for name, kind in types.items():
            if name in row.values and not row.problem:
                if (value := kind.convert(row.values[name])) is None:
                    del row.values[name]
                else:
                    row.values[name] = value
        yield row


def _all_rows(sheets: Sequence[Sheet]) -> Iterator[Row]:
    return (row for header, grid in sheets for row in _text_rows(header, grid()))


def _column_types(path: Path, sheets: Sequence[Sheet], named: tuple[str, ...]) -> dict[str, ColumnType]:
    columns = ((name, header.delimiter) for header, _ in sheets for name in header.names)
    types = {name: ColumnType(name, delimiter) for name, delimiter in columns if name and name not in named}
    for row in _all_rows(sheets):
        for name, kind in types.items():
            if name in row.values and not row.problem:
                kind.see(row.values[name])
    for name, kind in types.items():
        if kind.ambiguous_cell:
            message = "%s: column %r is kept as text, as %r can be read in two ways. Write 2024-01-31 or 1234.5."
            _log.warning(message, path, name, kind.ambiguous_cell)
    return types


def _text_rows(header: Header, grid: Iterable[Cells]) -> Iterator[Row]:
    names = [name or f"column_{number}" for number, name in enumerate(header.names, start=1)]
    folded_names = [folded(name) for name in header.names]
    for row in grid:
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
