"""Reads CSV and TSV with any usual separator."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.sources.grids import Cells, Header, best_header, check_header, grid_rows
from semfeat_os.sources.quoting import split_rows
from semfeat_os.sources.rows import HEADER_ROWS, Row
from semfeat_os.sources.text import open_text

_DELIMITERS = ",;\t|"
_HEADER_CHARACTERS = 100_000


def delimited_rows(path: Path, required: Sequence[str], named: tuple[str, ...], typed: bool) -> Iterator[Row]:
    header = best_header(_first_rows(path), required, named)
    check_header(path, header, required)
    return grid_rows(path, [(header, partial(_grid, path, header))], named, typed)


def _first_rows(path: Path) -> Iterator[tuple[str, Cells]]:
    """As each separator splits them."""
    with open_text(path, newline="") as file:
        start = file.read(_HEADER_CHARACTERS)
    if "\0" in start:
        raise SourceError(f'{path} is not text in an encoding that can be read. Save it as "CSV UTF-8".')
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=delimiter, skipinitialspace=True)
        for cells in itertools.islice(reader, HEADER_ROWS):
            yield delimiter, Cells(reader.line_num, cells)


def _grid(path: Path, header: Header) -> Iterator[Cells]:
    with open_text(path, newline="") as file:
        lines = itertools.islice(file, header.last_line, None)
        yield from split_rows(path, lines, header.last_line + 1, header.delimiter, len(header.names))
