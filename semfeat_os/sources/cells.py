"""Decides what a CSV column holds. It is converted only if all of its cells agree, so one `007` keeps it text."""

import datetime
import re
from collections.abc import Callable
from typing import Any

Reading = Callable[[str], Any]
"""One way to read a cell. It raises `ValueError` for a cell that is not written that way."""

_MISSING = frozenset(("-", "\\n", "na", "n/a", "#n/a", "nan", "none", "null", "#div/0!", "#value!", "#ref!", "#num!"))
_CODE_COLUMN = re.compile(r"(^|[ _.-])(id|sku|code|zip|postcode|phone|isbn|ean|upc|gtin|barcode|version)$")
_SPACES = " \u00a0\u202f'’"
_TIME = r"(?:,?[ T](?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?P<f>\.\d+)?)? ?(?P<half>[AP]M)?(?P<z>Z|[+-]\d\d:\d\d)?)?"
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:n]: number for number, name in enumerate(_MONTHS.split(), start=1) for n in (3, 4, None)}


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


def _date(day_pattern: str) -> Reading:
    pattern = re.compile(day_pattern + _TIME, re.ASCII | re.IGNORECASE)

    def read(cell: str) -> str:
        if not (found := pattern.fullmatch(cell)):
            raise ValueError(cell)
        day = datetime.date(int(found["y"]), int(_MONTH_NUMBERS.get(found["m"].lower(), found["m"])), int(found["d"]))
        if not found["H"]:
            return day.isoformat()
        hour = int(found["H"]) % 12 + 12 * (found["half"].upper() == "PM") if found["half"] else int(found["H"])
        time = datetime.time(hour, int(found["M"]), int(found["S"] or 0))
        return f"{day}T{time}{found['f'] or ''}{(found['z'] or '').upper()}"

    return read


_POINT, _COMMA = _number(".", "," + _SPACES), _number(",", "." + _SPACES)
_READINGS = (
    _truth,
    _POINT,
    _COMMA,
    _date(r"(?P<y>\d{4})[-/.:](?P<m>\d\d?)[-/.:](?P<d>\d\d?)"),
    _date(r"(?P<d>\d\d?)[-/. ](?P<m>\d\d?|[a-z]+)[-/. ](?P<y>\d{4})"),
    _date(r"(?P<m>\d\d?|[a-z]+)[-/ ](?P<d>\d\d?)(?:[-/ ]|, )(?P<y>\d{4})"),
)


class ColumnType:
    """Sees every cell of a column, and then converts them."""

    def __init__(self, name: str, delimiter: str) -> None:
        self._readings: list[Reading] = [] if _CODE_COLUMN.search(name) else list(_READINGS)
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
