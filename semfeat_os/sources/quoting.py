"""Splits delimited text into rows, without letting a stray quote swallow the rows after it."""

import csv
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.sources.companions import is_picture_name
from semfeat_os.sources.grids import Cells
from semfeat_os.sources.ids import is_url


def split_rows(path: Path, lines: Iterator[str], first_line: int, delimiter: str, width: int) -> Iterator[Cells]:
    """Many programs write TSV with no quoting at all, so there a quote that cannot be one is text."""
    used: list[str] = []
    again: deque[str] = deque()

    def next_line() -> str:
        used.append(again.popleft() if again else next(lines, ""))
        return used[-1]

    line = first_line
    while True:
        used.clear()
        problem = None
        try:
            texts = next(csv.reader(iter(next_line, ""), delimiter=delimiter, skipinitialspace=True, strict=True))
        except StopIteration:
            return
        except csv.Error as error:
            texts, problem = [], f"not valid CSV: {error}"
        if problem or len(used) > 1:
            plain = [each.rstrip("\r\n").split(delimiter) for each in used if each.strip("\r\n")]
            swallows = len(plain) > 1 and _are_rows(plain, delimiter, width)
            if delimiter == "\t" and (swallows or (problem and len(plain[0]) == width)):
                again.extendleft(filter(None, reversed(used[1:])))
                del used[1:]
                texts, problem = plain[0], None
            elif problem and len(plain) > 1:
                # The rows that the open quote swallowed cannot be told from its text.
                raise SourceError(f"{path}, line {line}: a quote is not closed ({problem}).")
            elif swallows:
                raise SourceError(
                    f"{path}, line {line}: a quote runs on to line {line + len(used) - 1}, over what look like rows. "
                    'Put the cell in quotes and write its own as "", or use JSONL.'
                )
        yield Cells(line, texts, problem)
        line += len(used)


def _are_rows(lines: list[list[str]], delimiter: str, width: int) -> bool:
    """Whether lines that one quote spans are each a row, and not the paragraphs of a caption."""
    first, *others = lines
    pictures = [at for at, cell in enumerate(first) if _names_a_picture(cell)]
    for cells in others:
        # A caption's line may be a URL, but then the cells before or after it are missing.
        enough = len(cells) >= width or not any('"' in cell or is_url(cell) for cell in cells)
        if enough and any(at < len(cells) and _names_a_picture(cells[at].strip('"')) for at in pictures):
            return True
    return all(len(cells) == width for cells in lines) and (delimiter == "\t" or not pictures)


def _names_a_picture(cell: str) -> bool:
    return is_picture_name(cell.strip().strip('"')) or is_url(cell.strip().strip('"'))
