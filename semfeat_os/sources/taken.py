"""Writes a source's `taken` in ISO 8601, the one spelling that the index's date field reads."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from semfeat_os.records import Failure, Record
from semfeat_os.sources.dates import column_order, taken_periods

_log = logging.getLogger(__name__)


def with_iso_dates(
    items: Iterable[Record | Failure], source: str, column: Callable[[], Iterable[object]] = tuple
) -> Iterator[Record | Failure]:
    """`column` gives all of the source's values, to settle 01/02/2024. What cannot be read is kept, and reported."""
    order = cache(lambda: column_order(map(str, column())))
    unread, example = 0, ""

    def iso(value: object, record_id: str) -> object:
        nonlocal unread, example
        if isinstance(value, list):
            return [iso(each, record_id) for each in value]
        if len(found := taken_periods(value)) > 1:
            found = taken_periods(value, order())
        if len(found) == 1:
            return found.pop().iso
        if value not in ("", None):
            unread += 1
            example = example or f"{value!r} of {record_id}, which {'has two readings' if found else 'is no date'}"
        return value

    for item in items:
        if "taken" in item.fields:
            item = replace(item, fields=item.fields | {"taken": iso(item.fields["taken"], item.id)})
        yield item
    if unread:
        message = "%s: %d of the values of 'taken' are stored but not indexed, such as %s. Write 2024-01-31."
        _log.warning(message, source, unread, example)
