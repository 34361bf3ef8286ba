"""Splits a JSON array into the texts of its items, without holding all of it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from semfeat_os.errors import SourceError

_BLOCK = 2**16
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=str)


def is_array(file: TextIO) -> bool:
    return file.read(_BLOCK).lstrip().startswith("[")


def array_items(path: Path, file: TextIO, limit: int) -> Iterator[tuple[int, str]]:
    """Each with the line that it starts on. An item may have `limit` characters."""
    text, at, line = "", 0, 1

    def read_on() -> bool:
        nonlocal text, at
        more = file.read(max(_BLOCK, len(text) - at)) if len(text) - at < limit else ""
        text, at = text[at:] + more, 0
        return bool(more)

    def advance(to: int) -> str:
        """Gives the next character that is not a space, or nothing at the end."""
        nonlocal at, line
        while True:
            end = space.end() if (space := _SPACE.match(text, to)) else to
            at, line, to = end, line + text.count("\n", at, end), 0
            if at < len(text) or not read_on():
                return text[at : at + 1]

    advance(0)
    ahead = advance(at + 1)
    while ahead != "]":
        try:
            length = _DECODER.raw_decode(text, at)[1] - at
        except (json.JSONDecodeError, RecursionError) as error:
            if read_on():
                continue
            raise SourceError(f"{path}, line {line}: not valid JSON: {getattr(error, 'msg', error)}.") from None
        # A number may go on in the next block.
        if len(text) - at - length < len("e+0") and read_on():
            continue
        yield line, text[at : at + length]
        if (ahead := advance(at + length)) not in (",", "]"):
            raise SourceError(f"{path}, line {line}: not valid JSON: the array is cut short, or lacks a comma.")
        ahead = advance(at + 1) if ahead == "," else ahead
    if advance(at + 1):
        raise SourceError(f"{path}, line {line}: there is more after the array. Save one array, or one object a line.")
