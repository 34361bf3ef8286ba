"""Remembers a run's `--exclude` patterns with its sources."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice

from semfeat_os.errors import UsageError
from semfeat_os.records import Record
from semfeat_os.sources.files import folder_records, path_location
from semfeat_os.sources.globs import Excluded
from semfeat_os.sources.ids import StringSet, derived_id
from semfeat_os.sources.reading import Source
from semfeat_os.store.exclusions import Exclusions, change_exclusions, stored_exclusions
from semfeat_os.store.index import StoredIndex

_SAMPLE = 100
"""The files by which a folder is recognised at its new path."""


def with_globs(stored: StoredIndex, sources: Sequence[Source], globs: Sequence[str], forget: bool) -> StoredIndex:
    """They are added to those that each source has, unless those are to be forgotten."""
    names = [source.name for source in sources if source.kind not in ("url", "picture")]
    if globs and not names:
        raise UsageError("--exclude needs a folder, a manifest or an archive.")
    folders = [source.name for source in sources if source.kind == "folder" and not source.missing]
    inherited = (
        {} if forget else {root: each for folder in folders for root, each in _inherited(stored, folder).items()}
    )

    def edit(old: Exclusions) -> Exclusions:
        had = inherited | old.globs
        mine = {
            name: [*(() if forget else had.get(name, ())), *(_relative(each, name) for each in globs)] for name in names
        }
        return replace(old, globs={name: list(dict.fromkeys(each)) for name, each in (had | mine).items() if each})

    return change_exclusions(stored, edit)


def _relative(glob: str, source: str) -> str:
    """A shell completes a pattern to a path that has the source's own in it."""
    whole = os.path.realpath(glob) if os.sep in glob.rstrip(os.sep) else ""
    return whole[len(source) :] if whole.startswith(source + os.sep) else glob


def _inherited(stored: StoredIndex, folder: str) -> dict[str, list[str]]:
    """The patterns of a folder that is gone, if this one has its files. Else a move would let them all in."""
    globs = stored_exclusions(stored).globs
    for old in (each for each in globs if folder not in globs and not os.path.lexists(each)):
        with closing(StringSet()) as visited:
            found = islice(folder_records(folder, visited, 0, Excluded({folder: globs[old]})), _SAMPLE)
            ids = [derived_id(path_location(f"{old}/{each.path}")) for each in found if isinstance(each, Record)]
        if stored.cluster.search(stored.name, {"size": 0, "query": {"ids": {"values": ids}}})["hits"]["total"]["value"]:
            return {folder + root[len(old) :]: each for root, each in globs.items() if f"{root}/".startswith(f"{old}/")}
    return {}
