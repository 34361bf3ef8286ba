"""Filters on keyword fields, whose values may be dates or numbers all the same. OpenSearch would compare letters."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from decimal import Decimal
from itertools import takewhile

from semfeat_os.cluster.failures import RequestRefused
from semfeat_os.records import Json
from semfeat_os.search.column import MAX_CHECKED, Column, amended, at_most, report_unread
from semfeat_os.search.conditions import Condition, Span, plain_number
from semfeat_os.sources.cells import is_code_column, number_readings
from semfeat_os.sources.dates import column_order, periods

_SAMPLE = 200
"""How many of its commonest values say what a field holds."""
_ISO_DAY = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([Tt ].*)?"
"""Values that sort by their local day."""


def keyword_clause(column: Column, condition: Condition) -> Json:
    exact = condition.operator == "="
    if exact and len(condition.value) > column.mapping.get("ignore_above", len(condition.value)):
        raise condition.refusal(f"{condition.name} indexes no value over {column.mapping['ignore_above']} characters")
    number, dates = plain_number(condition.value), periods(condition.value)
    if number is None and not dates:
        return condition.clause(column.field) if exact else _texts(column, condition)
    if exact and (condition.name == "tags" or is_code_column(condition.name) or not _has_doc_values(column)):
        return condition.clause(column.field)
    if not _has_doc_values(column):
        raise condition.refusal(f"{condition.name} is text without doc values, so it can only be matched with =")
    sample = column.commonest(_SAMPLE)
    figures = [value for value in sample if any(map(str.isdigit, value))]
    spelled = number is None or any(periods(value) and not value.isdigit() for value in figures)
    if dates and spelled and _mostly(periods, figures):
        return _dates(column, condition, sample)
    if exact:
        # 9 and 9.00 are one number, but 007 is a code.
        if number is not None and _mostly(number_readings, figures) and not any(map(_is_code, figures)):
            spellings = (text for places in range(7) if Decimal(text := f"{number:.{places}f}") == number)
            return {"terms": {column.field: list(dict.fromkeys([condition.value, *spellings]))}}
        return condition.clause(column.field)
    if number is not None and (not figures or _mostly(_numbers, figures)):
        return _numbers_compared(column, condition)
    if not figures:
        return {"match_none": {}}
    kind = "date" if number is None else "number"
    odd = next((value for value in figures if not (periods(value) if number is None else _numbers(value))), figures[0])
    raise condition.refusal(f"{condition.name} holds text such as {odd!r}, which cannot be compared with a {kind}")


def _has_doc_values(column: Column) -> bool:
    return column.mapping.get("doc_values") is not False


def _is_code(value: str) -> bool:
    return value[:2].isdigit() and value[0] == "0" and len(value) > 1


def _mostly(read: Callable[[str], object], values: list[str]) -> bool:
    return bool(values) and 2 * sum(bool(read(value)) for value in values) >= len(values)


def _numbers(value: str) -> dict[str, Decimal]:
    """By decimal mark, as `number_readings`, and with codes and long numbers too."""
    readings = {mark: Decimal(str(number)) for mark, number in number_readings(value).items()}
    number = plain_number(value)
    return readings or ({} if number is None else {"point": number, "comma": number})


def _numbers_compared(column: Column, condition: Condition) -> Json:
    values = at_most(condition, column.terms(), "Reindex it as a number")
    readings = {value: _numbers(value) for value in values}
    marks = {mark for each in readings.values() if len(each) == 1 for mark in each}
    mark = marks.pop() if len(marks) == 1 else None

    def passes(value: str) -> bool:
        numbers = [readings[value][mark]] if mark and mark in readings[value] else readings[value].values()
        return condition.settled({condition.compares(number) for number in numbers}, value)

    report_unread(condition, [value for value in values if not readings[value]], "numbers")
    return {"terms": {column.field: list(filter(passes, values))}}


def _dates(column: Column, condition: Condition, sample: list[str]) -> Json:
    remedy = "Store its dates as 2024-01-31"
    others = at_most(condition, iter(column.commonest(MAX_CHECKED + 1, exclude=_ISO_DAY)), remedy)
    order = column_order(others)
    wanted = periods(condition.value, order)
    if condition.operator == "=" and len(wanted) > 1 and condition.value in (*others, *sample):
        return condition.clause(column.field)
    span = Span.of(condition, wanted)
    # Days are compared as text. Only around a time of day must the values themselves be read.
    near = [
        value
        for edge in span.edges
        if any(period.has_time for period in wanted)
        for value in _listed(column, condition, *(str((edge + timedelta(days)).date()) for days in (-1, 2)))
    ]
    start, end = (edge and str(edge.date()) for edge in (span.start, span.end))
    start, end = start or "0000", end or "9999"

    def passes(value: str) -> bool:
        return condition.settled(set(map(span.holds, periods(value, order))), value)

    report_unread(condition, [value for value in others if not periods(value)], "dates")
    wrong = [value for value in dict.fromkeys(others + near) if passes(value) != (start <= value < end)]
    added = _among(column, (value for value in wrong if not start <= value < end))
    removed = _among(column, (value for value in wrong if start <= value < end))
    days: Json = {"range": {column.field: {"gte": start, "lt": end}}}
    if not _is_allowed(column, days):
        days = {"terms": {column.field: _listed(column, condition, start, end)}}
    return amended(days, added, removed)


def _among(column: Column, values: Iterable[str]) -> list[Json]:
    return [{"terms": {column.field: listed}}] if (listed := list(values)) else []


def _listed(column: Column, condition: Condition, start: str, end: str) -> list[str]:
    """The values from `start` up to `end`."""
    before = start[:-1] + chr(ord(start[-1]) - 1) + "~"
    values = takewhile(lambda value: value < end, column.terms(after=before))
    return at_most(condition, values, "Narrow the period, leave out the time, or reindex it as a date")


def _texts(column: Column, condition: Condition) -> Json:
    clause = condition.clause(column.field)
    if not _has_doc_values(column) or _is_allowed(column, clause):
        return clause
    values = at_most(condition, column.terms(), "The cluster allows no range over text")
    return {"terms": {column.field: list(filter(condition.compares, values))}}


def _is_allowed(column: Column, clause: Json) -> bool:
    """A range over text is among what `search.allow_expensive_queries` turns off."""
    try:
        column.search({"size": 0, "terminate_after": 1, "query": clause})
    except RequestRefused as error:
        if "allow_expensive_queries" not in f"{error} {error.reason}":
            raise
        return False
    return True
