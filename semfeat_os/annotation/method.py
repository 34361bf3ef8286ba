"""Digests of every constant and word list that decides what a record holds, so that changing one makes records stale.

A change of logic shows in no constant. Raise its part's number in `_REVISIONS` with it.
"""

import re
import zlib
from importlib import import_module

from semfeat_os.concepts.sentences import words_path
from semfeat_os.encoders.checkpoints import PRESETS
from semfeat_os.settings import PACKAGE_DATA

_REVISIONS = {"text": 1, "preview": 1, "regions": 1, "bank": 1, "gist": 2}
_MODULES = {
    "text": ["pictures.metadata", "pictures.xmp"],
    "preview": ["pictures.thumbnails"],
    "regions": ["concepts.regions", "concepts.keywords"],
    "bank": ["concepts.semfeat", "concepts.labels", "concepts.words", "concepts.grades", "knowledge.wordlists"],
    "gist": [
        f"gist.{name}" for name in ("anchors", "creatures", "seeds", "paths", "graph", "features", "pipeline", "topics")
    ]
    + [f"themes.{name}" for name in ("wording", "safety", "evidence", "ranking", "terms")],
}
_FILES = {
    "regions": ["wordlists/labels.txt", "wordlists/mentions.json"],
    "bank": ["wordlists/plurals.txt", "wordlists/labels.txt"],
    "gist": [
        "wordlists/unlinked.txt",
        "wordlists/selection.txt",
        "wordlists/word-classes.txt",
        "wordlists/themes.txt",
        "wordlists/labels.txt",
        "safety/rules.txt",
    ],
}
"""The lists that are read while annotating. The others are built into the bank and the knowledge base."""
_WEIGHTS = {"bank": [words_path(preset) for preset in PRESETS]}


def ingredients(part: str) -> list[object]:
    """What a part of the stamp depends on in this release."""
    lists = [(PACKAGE_DATA / name).read_text("utf-8").splitlines() for name in _FILES.get(part, ())]
    return [
        _REVISIONS[part],
        *(constants(module) for module in _MODULES[part]),
        *([line for line in lines if line and not line.startswith("#")] for lines in lists),
        *(zlib.crc32(file.read_bytes()) for file in _WEIGHTS.get(part, ())),
    ]


def constants(module: str) -> dict[str, str]:
    """A module's upper-case values as text, without the sizes of caches."""
    return {
        name: repr(sorted(value) if isinstance(value, frozenset) else getattr(value, "pattern", value))
        for name, value in vars(import_module(f"semfeat_os.{module}")).items()
        if name.isupper()
        and not name.startswith("_REMEMBERED")
        and isinstance(value, int | float | str | bytes | tuple | dict | frozenset | re.Pattern)
    }
