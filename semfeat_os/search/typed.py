"""Filters on date and number fields. The index drops a date's zone, rounds long numbers and skips other spellings."""

import re
from datetime import datetime, timedelta

from semfeat_os.records import Json, values_at
from semfeat_os.search.column import MAX_CHECKED, Column, any_of, report_unread
from semfeat_os.search.conditions import Condition, Span, plain_number
from semfeat_os.sources.dates import MAX_OFFSET, Order, Period, periods, taken_periods

_WHOLE_BITS = {"double": 53, "float": 24, "half_float": 11, "scaled_float": 53}
NUMBER_TYPES = (*_WHOLE_BITS, "long", "unsigned_long", "integer", "short", "byte")
DATE_TYPES = ("date", "date_nanos")

_DATE_COLUMN = re.compile(r"date|(^|[ _.-])(taken|day|created|modified|updated|published|captured|shot|at|on)$")
_ISO = "strict_date_optional_time_nanos"
_EPOCH = datetime(1970, 1, 1)
# Where a number of up to ten digits lands, which OpenSearch takes for milliseconds.
_MISREAD = (_EPOCH - timedelta(milliseconds=10**10), _EPOCH + timedelta(milliseconds=10**10))


def date_clause(column: Column, condition: Condition) -> Json:
    format_ = column.mapping.get("format", "")
    order = _order(format_)
    readings = periods(condition.value, order)
    # Date arithmetic, milliseconds and a format of the user's are OpenSearch's to read.
    if not readings and (format_ or re.fullmatch(r"now.*|.*\|\|.*|-?\d{9,}", condition.value)):
        return condition.clause(column.field)
    span = Span.of(condition, readings)
    indexed = _between(column, span.start, span.end)
    unread: list[object] = []

    def read(value: object) -> set[Period]:
        return taken_periods(value) if column.ours else periods(str(value), order)

    def verdict(values: list[object]) -> bool | None:
        if not column.ours and any(not read(each) or ("epoch" in format_ and plain_number(each)) for each in values):
            if zoned := next((each for each in values if re.search(r":\d\d.*[+-](?!00:?00)\d\d", str(each))), None):
                raise condition.refusal(f"the local time of {zoned!r} cannot be read. Give the filter a time and zone")
            return None
        unread.extend(value for value in values if not read(value))
        return any(condition.settled(set(map(span.holds, read(value))), value) for value in values)

    if re.fullmatch(r"(epoch_\w+\|*)+", format_):
        return indexed
    near = _near_edges(column, span)
    clause = column.corrected(indexed, [*near, column.unindexed], verdict)
    if clause is None and (clause := column.corrected(indexed, near, verdict)):
        column.unread_too_many(condition)
    if clause is None:
        raise condition.refusal(
            f"over {MAX_CHECKED:,} records lie within a day of its ends, too many to look up their local time. "
            f"Give a time and a zone, as in {span.edges[0]:%Y-%m-%dT%H:%M}Z"
        )
    report_unread(condition, unread, "dates")
    return clause


def _near_edges(column: Column, span: Span) -> list[Json]:
    """The records whose indexed instant may lie on the other side of an edge than their date does."""
    zones = [_MISREAD] if column.ours else []
    for edge in span.edges:
        if not span.utc:
            zones.append((edge - MAX_OFFSET, edge + MAX_OFFSET))
        # A year, month or day is indexed as its first instant.
        day = datetime(edge.year, edge.month, edge.day)
        starts = {day, day.replace(day=1), day.replace(month=1, day=1)} - {edge}
        zones += [(start, start + timedelta(milliseconds=1)) for start in sorted(starts)]
    return [_between(column, *zone) for zone in zones] or [{"match_none": {}}]


def _between(column: Column, start: datetime | None, end: datetime | None) -> Json:
    moments = {"gte": start, "lt": end}
    if column.mapping["type"] == "date_nanos":
        # It holds, and takes in a query, nothing outside these years.
        moments = {key: each and min(max(each, _EPOCH), datetime(2262, 1, 1)) for key, each in moments.items()}
    bounds = {key: f"{each.isoformat()}Z" for key, each in moments.items() if each}
    return {"range": {column.field: bounds | {"format": _ISO}}}


def _order(format_: str) -> Order | None:
    """The order of a mapping's own format, such as `dd/MM/yyyy`."""
    patterns: dict[Order, str] = {"dmy": r"(^|\|)d+\W+M", "mdy": r"(^|\|)M+\W+d", "ymd": r"(^|\|)[yu][yu]\W+M"}
    found = [(match.start(), order) for order, pattern in patterns.items() if (match := re.search(pattern, format_))]
    return min(found)[1] if found else None


def number_clause(column: Column, condition: Condition) -> Json:
    number, dates = plain_number(condition.value), periods(condition.value)
    if dates and (number is None or _DATE_COLUMN.search(condition.name.lower())) and _holds_dates(column):
        return _figures_within(column, Span.of(condition, dates))
    if number is None and condition.operator != "=":
        raise condition.refusal(f"{condition.name} holds numbers, and {condition.value!r} is not one. Write 1234.5")
    unread: list[object] = []

    def verdict(values: list[object]) -> bool:
        if number is None:
            return condition.value in map(str, values)
        numbers = [plain_number(value) for value in values]
        unread.extend(value for value, each in zip(values, numbers, strict=True) if each is None)
        return any(each is not None and condition.compares(each) for each in numbers)

    if number is None:
        if clause := column.corrected({"match_none": {}}, [column.unindexed], verdict):
            return clause
        raise condition.refusal(f"{condition.name} is a number field, with text in over {MAX_CHECKED:,} records")
    clause = condition.clause(column.field)
    if is_rounded(column.mapping, float(number)):
        alike = {"term": {column.field: condition.value}}
        if (clause := column.corrected(clause, [alike], verdict)) is None:
            raise condition.refusal(f"the index rounds over {MAX_CHECKED:,} values to this one. Store them as text")
    elif unindexed := _some_unindexed(column):
        verdict(unindexed)
    report_unread(condition, unread, "numbers")
    return clause


def is_rounded(mapping: Json, number: float) -> bool:
    """Whether the field may hold other whole numbers as this one."""
    return mapping.get("type") in _WHOLE_BITS and abs(number) >= 2 ** _WHOLE_BITS[mapping["type"]]


def _some_unindexed(column: Column) -> list[object]:
    hits = column.search({"query": column.unindexed, "_source": [column.source], "track_total_hits": False, "size": 50})
    return [value for hit in hits["hits"]["hits"] for value in values_at(hit.get("_source"), column.source)]


def _holds_dates(column: Column) -> bool:
    """Whether its numbers are like 1965 and 20190704."""
    found = column.aggregate("stats", field=column.field)
    return bool(found["count"]) and all(periods(f"{found[end]:.10g}") for end in ("min", "max"))


def _figures_within(column: Column, span: Span) -> Json:
    first = (span.start or datetime(1000, 1, 1)) - timedelta(microseconds=1)
    end = span.end or datetime(3000, 1, 1)
    years = {"gt": first.year, "lt": end.year}
    days = {"gt": int(f"{first:%Y%m%d}"), "lt": int(f"{end:%Y%m%d}")}
    fits = [years] if column.mapping["type"] in ("short", "half_float") else [years, days]
    return any_of([{"range": {column.field: bounds}} for bounds in fits])
