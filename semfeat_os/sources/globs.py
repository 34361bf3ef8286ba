"""The patterns that leave files out of a source."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase


class Excluded:
    """Each source's patterns. A folder's hold for all that is under it, whichever folder a run names."""

    def __init__(self, globs: Mapping[str, Sequence[str]]) -> None:
        self._globs = {source: list(each) for source, each in globs.items() if each}

    def __bool__(self) -> bool:
        return bool(self._globs)

    def covers(self, path: str) -> bool:
        """An absolute path, which may lead through an archive."""
        return any(
            path.startswith(prefix := os.path.join(root, "")) and self.within(root, path[len(prefix) :])  # noqa: PTH118
            for root in self._globs
        )

    def within(self, source: str, relative: str) -> bool:
        return any(matches(glob, relative) for glob in self._globs.get(source, ()))


NOTHING_EXCLUDED = Excluded({})


def matches(glob: str, relative: str) -> bool:
    """As in .gitignore, but in any letter case. Whatever is under a folder that matches does too."""
    names = _names(relative)
    pattern = _names(glob)
    anchored = len(pattern) > 1 or glob.startswith(("/", "./"))
    return bool(pattern) and _starts(pattern if anchored else ["**", *pattern], names)


def _names(path: str) -> list[str]:
    return [name for name in re.split(r"[/\\]", unicodedata.normalize("NFC", path).lower()) if name not in ("", ".")]


def _starts(pattern: list[str], names: list[str]) -> bool:
    if not pattern:
        return True
    first, *rest = pattern
    if first == "**":
        return any(_starts(rest, names[at:]) for at in range(len(names)))
    # A name such as "[2019] trip" is meant as it stands.
    return bool(names) and (names[0] == first or fnmatchcase(names[0], first)) and _starts(rest, names[1:])
