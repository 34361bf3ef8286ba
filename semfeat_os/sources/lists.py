"""A manifest that is only paths or URLs, one a line, with no header."""

import re
from collections.abc import Iterator
from pathlib import Path

from semfeat_os.sources.companions import is_picture_name
from semfeat_os.sources.ids import is_url
from semfeat_os.sources.rows import Row
from semfeat_os.sources.tables import DELIMITED_SUFFIXES, MAX_ROW_BYTES, table_suffix
from semfeat_os.sources.text import open_text

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def is_list(path: Path) -> bool:
    """Whether its first line names a picture, and so is no header."""
    if (suffix := table_suffix(path)) not in DELIMITED_SUFFIXES:
        return False
    first = next(_lines(path), (0, ""))[1]
    has_cells = "\t" in first or (suffix == ".csv" and not _QUOTED.fullmatch(first) and re.search("[,;|]", first))
    return not has_cells and (is_picture_name(_unquoted(first)) or is_url(_unquoted(first)))


def list_rows(path: Path, column: str) -> Iterator[Row]:
    return (Row(number, {column: _unquoted(line)}) for number, line in _lines(path))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES), ""), start=1):
            # A spreadsheet adds separators for its empty columns.
            text = line.strip().rstrip(",;")
            if text and (not text.startswith("#") or is_picture_name(text)):
                yield number, text


def _unquoted(line: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(line)) else line
