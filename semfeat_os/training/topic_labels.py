"""A user's table of which records have which topics."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semfeat_os.concepts.frame import Floats
from semfeat_os.errors import SourceError, TrainingError
from semfeat_os.gist.topics import topic_key
from semfeat_os.sources.tables import read_table
from semfeat_os.training.ranker_labels import parse_grade

LEAST_EXAMPLES = 2
_LONGEST_NAME = 200
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_GRADES = ("grade", "relevant", "relevance")


@dataclass(frozen=True)
class TopicLabels:
    ids: list[str]
    members: dict[str, set[str]]
    """The ids of each topic that can be learned."""
    skipped: list[str]
    """The topics with too few examples."""

    def matrix(self) -> Floats:
        """(ids, topics)"""
        return np.array([[id_ in ids for ids in self.members.values()] for id_ in self.ids], np.float32)


def read_topic_labels(path: str | Path) -> TopicLabels:
    """From the columns `id` and `topic`. A row with no topic, or with a `grade` of 0, is an example against."""
    ids: set[str] = set()
    spellings: dict[str, str] = {}
    members: dict[str, set[str]] = {}
    for row in read_table(path, ["id", "topic"], _GRADES):
        place, id_ = f"{path}, line {row.line}", str(row.values.get("id", "")).strip()
        if row.problem or not id_:
            raise SourceError(f"{place}: {row.problem or 'no id'}.")
        ids.add(id_)
        relevant = all(parse_grade(row.values[column], place) for column in _GRADES if column in row.values)
        cell = row.values.get("topic", [])
        for name in filter(None, (_name(each, place) for each in (cell if isinstance(cell, list) else [cell]))):
            members.setdefault(spellings.setdefault(topic_key(name), name), set()).update([id_] * relevant)
    enough = {name: members[name] for name in sorted(members) if len(members[name]) >= LEAST_EXAMPLES}
    if not enough:
        raise TrainingError(f"No topic in {path} has {LEAST_EXAMPLES} examples. Ten or more for each work well.")
    return TopicLabels(sorted(ids), enough, sorted(members.keys() - enough.keys()))


def _name(value: object, place: str) -> str:
    name = " ".join(str(value).split())
    if isinstance(value, dict | list) or len(name) > _LONGEST_NAME or _UNPRINTABLE.search(name):
        raise SourceError(f"{place}: a topic must be printable text of at most {_LONGEST_NAME} characters.")
    return name
