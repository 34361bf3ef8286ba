"""What topics are learned from: a table of labels, the index's labelled records, and a sample of its others."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semfeat_os.arrays import Floats
from semfeat_os.errors import SourceError, TrainingError
from semfeat_os.gist.topics import record_terms, topic_key
from semfeat_os.runs.models import annotator_for
from semfeat_os.search.query import MAX_DEPTH
from semfeat_os.sources.tables import read_table
from semfeat_os.store.index import StoredIndex
from semfeat_os.training.ranker.labels import parse_grade
from semfeat_os.training.records import read_seen, sample_seen
from semfeat_os.training.topics.fitting import Examples

LEAST_EXAMPLES = 2
_LONGEST_NAME = 200
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_GRADES = ("grade", "relevant", "relevance")

_UNLABELLED = 3000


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


def examples_from_index(stored: StoredIndex, labels: TopicLabels, inputs: str) -> Examples:
    """Terms are computed afresh from the stored vectors, so that stale records teach nothing stale."""
    if inputs == "gist" and not stored.settings.knowledge:
        raise TrainingError(f"{stored.name!r} has no gist to learn from. Turn it on with `semfeat gist use wordnet`.")
    seen = list(read_seen(stored, labels.ids).values())
    seen += sample_seen(stored, min(len(seen) + _UNLABELLED, MAX_DEPTH), labels.ids)
    if everywhere := [name for name, ids in labels.members.items() if len(ids) == len(seen)]:
        raise TrainingError(f"Every record has the topic {everywhere[0]!r}, so there is nothing to tell it from.")
    readings = annotator_for(stored).read(seen)
    terms = [record_terms(x.gist.weights, None if inputs == "gist" else x.semfeat) for x in readings]
    vectors = stored.bank.frame.place_images(np.stack([each.embedding for each in seen]))
    return Examples(terms, vectors if inputs == "all" else vectors[:, :0], labels.matrix())
