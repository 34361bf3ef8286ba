"""Decides what a CSV column holds. It is converted only if all of its cells agree, so one `007` keeps it text."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, get_args

from semfeat_os.sources.dates import Order, date_readings

Reading = Callable[[str], Any]
"""One way to read a cell. It raises `ValueError` for a cell that is not written that way."""

_MISSING = frozenset(("-", "\\n", "na", "n/a", "#n/a", "nan", "none", "null", "#div/0!", "#value!", "#ref!", "#num!"))
_CODE_COLUMN = re.compile(r"(^|[ _.-])(id|sku|code|zip|postcode|phone|isbn|ean|upc|gtin|barcode|version)$")
_SPACES = " \u00a0\u202f'’"


def _truth(cell: str) -> bool:
    return bool(("false", "true").index(cell.lower()))


def _number(point: str, groups: str) -> Reading:
    usual = rf"(0|[1-9]\d*|[1-9]\d?\d?([{groups}]\d\d\d)+)([{point}]\d+)?"
    pattern = re.compile(rf"-?({usual}|[1-9]([{point}]\d+)?[eE][+-]\d\d)", re.ASCII)
    plain = str.maketrans(point, ".", groups)

    def read(cell: str) -> int | float:
        if not pattern.fullmatch(cell):
            raise ValueError(cell)
        digits = cell.translate(plain)
        # Longer whole numbers are codes, and would not survive a float.
        if len(digits.partition(".")[0]) > 15:
            raise ValueError(cell)
        return int(digits) if digits.lstrip("-").isdigit() else float(digits)

    return read


def _date(order: Order) -> Reading:
    def read(cell: str) -> str:
        period = date_readings(cell).get(order)
        # Filters read the partial and the doubtful spellings as they are, so nothing is guessed here.
        if not period or len(period.iso) < 10 or cell.isdigit() or period.iso[:4] not in cell:
            raise ValueError(cell)
        return period.iso

    return read


_POINT, _COMMA = _number(".", "," + _SPACES), _number(",", "." + _SPACES)
_READINGS = (_truth, _POINT, _COMMA, *map(_date, get_args(Order)))


def is_code_column(name: str) -> bool:
    return bool(_CODE_COLUMN.search(name.lower()))


def number_readings(cell: str) -> dict[str, int | float]:
    """The number with a decimal `point` and with a decimal `comma`, where the cell can be read that way."""
    readings = {}
    for name, reading in (("point", _POINT), ("comma", _COMMA)):
        with suppress(ValueError):
            readings[name] = reading(cell)
    return readings


class ColumnType:
    """Sees every cell of a column, and then converts them."""

    def __init__(self, name: str, delimiter: str) -> None:
        self._readings: list[Reading] = [] if is_code_column(name) else list(_READINGS)
        self._delimiter = delimiter
        self._filled = False
        self._fractional: set[Reading] = set()
        self._disputed: str | None = None

    def see(self, cell: str) -> None:
        if not self._readings or cell.lower() in _MISSING:
            return
        values = {}
        for reading in self._readings:
            try:
                values[reading] = reading(cell)
            except ValueError:
                continue
        if self._delimiter == "," and _POINT in values and "." in cell:
            # Where the comma marks decimals, spreadsheets separate with semicolons.
            values.pop(_COMMA, None)
        self._readings, self._filled = list(values), True
        self._fractional.update(reading for reading, value in values.items() if isinstance(value, float))
        if len(set(values.values())) > 1:
            self._disputed = self._disputed or cell

    @property
    def ambiguous_cell(self) -> str | None:
        """A cell such as 01/02/2024 or 1,234 that the rest of the column does not settle."""
        return self._disputed if len(self._readings) > 1 else None

    def convert(self, cell: str) -> Any:
        if not self._filled or not self._readings or self.ambiguous_cell:
            return cell
        if cell.lower() in _MISSING:
            return None
        value = self._readings[0](cell)
        # The first value decides a new field's mapping, and a `long` would cut the later fractions.
        return float(value) if self._readings[0] in self._fractional else value
