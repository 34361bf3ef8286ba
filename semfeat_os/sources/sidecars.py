"""Which picture a caption file in an archive describes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from semfeat_os.records import Json


@dataclass(frozen=True, slots=True)
class Sidecar:
    """A member that describes a picture."""

    name: str
    values: Json = field(default_factory=dict)
    texts: Json = field(default_factory=dict)
    problem: str | None = None


def with_owners(notes: list[Sidecar], pictures: list[str]) -> tuple[dict[str, list[Sidecar]], dict[str, list[Sidecar]]]:
    """The notes of each picture, and by their stems those that have none.

    A note belongs to the pictures of its very name. Failing that, `1.txt` serves `1.left.jpg`, and `1.en.txt` serves
    `1.jpg`. Only words count as such parts: `22.06.txt` is nothing to `22.jpg` or `22.05.jpg`.
    """
    named: defaultdict[str, list[str]] = defaultdict(list)
    parts_of: defaultdict[str, list[str]] = defaultdict(list)
    for picture in dict.fromkeys(pictures):
        stem, *shorter = _stems(picture)
        named[picture].append(picture)
        named[stem].append(picture)
        for each in shorter:
            parts_of[each].append(picture)
    owned: defaultdict[str, list[Sidecar]] = defaultdict(list)
    orphans: defaultdict[str, list[Sidecar]] = defaultdict(list)
    for note in notes:
        stem, *shorter = _stems(note.name)
        if not (owners := next(filter(None, (named.get(stem), parts_of.get(stem), *map(named.get, shorter))), None)):
            orphans[stem].append(note)
        for picture in owners or ():
            owned[picture].append(note)
    return owned, orphans


def _stems(name: str) -> Iterator[str]:
    """`a.1.left.jpg` gives `a.1.left` and `a.1`."""
    while found := re.fullmatch(r"(.*)\.[a-z][a-z_]*", name, re.IGNORECASE | re.DOTALL):
        yield (name := found[1])
