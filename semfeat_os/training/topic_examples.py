"""What topics are learned from: an index's labelled records, and a sample of its others."""

import numpy as np

from semfeat_os.errors import TrainingError
from semfeat_os.gist.topics import record_terms
from semfeat_os.schema.document import Annotator
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.search.query import MAX_DEPTH
from semfeat_os.training.seen import read_seen, sample_seen
from semfeat_os.training.topic_labels import TopicLabels
from semfeat_os.training.topics import Examples

_UNLABELLED = 3000


def examples_from_index(stored: StoredIndex, labels: TopicLabels, inputs: str) -> Examples:
    """Terms are computed afresh from the stored vectors, so that stale records teach nothing stale."""
    if inputs == "gist" and not stored.settings.knowledge:
        raise TrainingError(f"{stored.name!r} has no gist to learn from. Turn it on with `semfeat gist use wordnet`.")
    seen = list(read_seen(stored, labels.ids).values())
    seen += sample_seen(stored, min(len(seen) + _UNLABELLED, MAX_DEPTH), labels.ids)
    if everywhere := [name for name, ids in labels.members.items() if len(ids) == len(seen)]:
        raise TrainingError(f"Every record has the topic {everywhere[0]!r}, so there is nothing to tell it from.")
    readings = Annotator.from_index(stored).read(seen)
    terms = [record_terms(x.gist.weights, {} if inputs == "gist" else x.semfeat.terms) for x in readings]
    vectors = stored.bank.frame.place_images(np.stack([each.embedding for each in seen]))
    return Examples(terms, vectors if inputs == "all" else vectors[:, :0], labels.matrix())
