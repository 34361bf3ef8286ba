"""Reads a table with one picture a row."""

from collections.abc import Iterator
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.records import Failure, Gap, Record
from semfeat_os.sources.columns import Columns, as_text
from semfeat_os.sources.failures import CAUSE_KEY, is_failure_file
from semfeat_os.sources.files import path_location
from semfeat_os.sources.ids import derived_id, repeat_cause
from semfeat_os.sources.lists import is_list, list_rows
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.tables import count_rows, read_table
from semfeat_os.sources.taken import with_iso_dates


def check_manifest(path: Path, options: SourceOptions) -> None:
    columns = _columns(path, options)
    if not is_list(path) and next(read_table(path, columns.required, columns.names), None) is None:
        raise SourceError(f"{path} lists no pictures.")


def manifest_length(path: Path, options: SourceOptions) -> int:
    return sum(1 for _ in list_rows(path, "")) if is_list(path) else count_rows(path, _columns(path, options).required)


def manifest_records(path: Path, options: SourceOptions) -> Iterator[Record | Failure]:
    def dates() -> Iterator[object]:
        return (row.values.get("taken") for row in read_table(path, _columns(path, options).required))

    return with_iso_dates(_records(path, options), str(path), dates)


def _records(path: Path, options: SourceOptions) -> Iterator[Record | Failure]:
    columns, locator = _columns(path, options), Locator.trusted(path.parent, options)
    manifest = path_location(str(path))
    table = read_table(path, columns.required, columns.names, typed=True)
    for row in list_rows(path, columns.image) if is_list(path) else table:
        values, problem = row.values, row.problem
        image, earlier_cause = values.get(columns.image), values.pop(CAUSE_KEY, None)
        if not isinstance(image, str) or not image.strip():
            record_id = as_text(values.get(columns.id)) or derived_id(f"{manifest}:{row.line}")
            problem = problem or f"no path or URL in {columns.image!r}"
            item: Record | Failure = Failure(record_id, "", problem, columns.fields(values))
        else:
            picture = locator.picture(image.strip())
            item = columns.record(values, picture, problem, path=_name_if(earlier_cause, locator.below(picture)))
        if isinstance(item, Failure):
            # A row that was misread may be several, or have another id than it seems to.
            kind = Gap if row.problem or item.id != as_text(values.get(columns.id)) else Failure
            item = kind(item.id, item.image, f"{manifest}, line {row.line}: {item.cause}", item.fields)
        elif earlier_cause and earlier_cause == repeat_cause(item.id):
            # Offered again under the same id, it would overwrite the record that came first.
            item = Failure(item.id, item.picture.location, earlier_cause, item.fields)
        elif earlier_cause and item.id.startswith(f"{item.picture.location}#"):
            # What is left of the URL may lead to another picture.
            cause = "a part of the URL was not kept, as it may be a credential; ingest its source again"
            item = Failure.of(item, cause)
        yield item


def _name_if(retried: object, path: str) -> str:
    """A file of failures is not where its records' source is."""
    return path.rpartition("/")[2] if retried else path


def _columns(path: Path, options: SourceOptions) -> Columns:
    """A file of failures has the default columns, whatever names the run that wrote it was given."""
    return Columns(SourceOptions() if is_failure_file(path) else options)
