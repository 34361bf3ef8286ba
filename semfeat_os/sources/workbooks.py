"""Reads Excel workbooks. Each cell becomes the text that a CSV would have, so that both give the same rows."""

import datetime
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl

from semfeat_os.errors import SourceError
from semfeat_os.sources.grids import Cells, best_header, check_header, grid_rows
from semfeat_os.sources.rows import HEADER_ROWS, Row, folded

_DIGITS = 15
"""What a spreadsheet shows of a number."""


def workbook_rows(path: Path, required: Sequence[str], named: tuple[str, ...], typed: bool) -> Iterator[Row]:
    """Of every visible sheet that has the required columns."""
    warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")
    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            starts = (itertools.islice(_cells(sheet), HEADER_ROWS) for sheet in sheets)
            headers = [best_header(((",", row) for row in start), required, named) for start in starts]
            needed = set(map(folded, required))
            tables = [pair for pair in zip(sheets, headers, strict=True) if needed <= set(map(folded, pair[1].names))]
            for _, header in tables or [(sheets[0], headers[0])]:
                check_header(path, header, required)
            grids = [(header, partial(_cells, sheet, header.last_line)) for sheet, header in tables]
            yield from grid_rows(path, grids, named, typed)
    except (SourceError, OSError):
        raise
    except Exception as error:  # A damaged workbook makes the zip and XML readers raise nearly anything.
        raise SourceError(f"{path} cannot be read as a workbook: {error}. Save it again, with no password.") from error


def _cells(sheet: Any, after: int = 0) -> Iterator[Cells]:
    # Some programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.iter_rows(min_row=after + 1), start=after + 1):
        yield Cells(line, [_text(cell) for cell in row])


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if value == int(value) and abs(value) < 10**_DIGITS:
            padded = re.fullmatch(r"0+", cell.number_format or "")
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
        case int() | float():
            return f"{value:.{_DIGITS}G}"
        case datetime.datetime() if value.time() == datetime.time() and "h" not in cell.number_format.lower():
            return value.date().isoformat()
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value).replace("_x000D_", "\r")
