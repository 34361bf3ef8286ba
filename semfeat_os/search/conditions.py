"""What a filter asks of one stored value: to lie in, before or after a period, or to compare so with a number."""

import operator
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from semfeat_os.errors import UsageError
from semfeat_os.records import Json
from semfeat_os.sources.dates import Period

RANGES = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = re.compile(r"[+-]?(\d{1,40}\.?\d*|\.\d+)(e[+-]?\d\d?)?", re.ASCII | re.IGNORECASE)
_INSTANT = timedelta(microseconds=1)


def plain_number(value: object) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text := str(value).strip()) else None


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{self.value}"

    def clause(self, field: str) -> Json:
        """The comparison as OpenSearch makes it."""
        if self.operator == "=":
            return {"term": {field: self.value}}
        return {"range": {field: {RANGES[self.operator]: self.value}}}

    def compares(self, stored: Decimal | str) -> bool:
        wanted: Any = self.value if isinstance(stored, str) else plain_number(self.value)
        return bool(_COMPARISONS[self.operator](stored, wanted))

    def settled(self, verdicts: set[bool], stored: object) -> bool:
        """The verdict on a stored value, from those on each of its readings."""
        if len(verdicts) > 1:
            raise self.refusal(
                f"{self.name} holds {stored!r}, which can be read in two ways. Store it as 2024-01-31 or 1234.5"
            )
        return any(verdicts)

    def refusal(self, cause: str) -> UsageError:
        return UsageError(f"The filter {str(self)!r} cannot be applied: {cause}.")


@dataclass(frozen=True, slots=True)
class Span:
    """The time that a filter admits. It is in UTC if the filter names a zone, and else on each record's own clock."""

    start: datetime | None
    end: datetime | None
    utc: bool

    @classmethod
    def of(cls, condition: Condition, readings: set[Period]) -> "Span":
        if len(readings) != 1:
            cause = "can be read in two ways" if readings else "is not a date"
            raise condition.refusal(f"{condition.value!r} {cause}. Write 2024, 2024-01, 2024-01-31 or 2024-01-31T09:30")
        [period] = readings
        start, end = (moment - (period.offset or timedelta()) for moment in (period.start, period.end))
        bounds = {"=": (start, end), "<": (None, start), "<=": (None, end), ">": (end, None), ">=": (start, None)}
        return cls(*bounds[condition.operator], utc=period.offset is not None)

    @property
    def edges(self) -> list[datetime]:
        return [edge for edge in (self.start, self.end) if edge]

    def holds(self, stored: Period) -> bool:
        """A stored year, month or day must lie wholly inside: a photo of "1965" is not known to be of its January."""
        start = stored.start - stored.offset if self.utc and stored.offset else stored.start
        end = start + _INSTANT if stored.has_time else stored.end
        return (not self.start or self.start <= start) and (not self.end or end <= self.end)
