"""What the gist ranker learns from: a user's graded labels or, for the shipped one, other people's captions."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.errors import SourceError
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.pipeline import Candidates, GistFinder
from semfeat_os.gist.seeds import mentions
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.graph import feature_name
from semfeat_os.sources.tables import read_complete_rows
from semfeat_os.training.ranker.ascent import Judged

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

_ANY_DEPTH = 20


def read_graded(path: str | Path) -> dict[str, dict[str, float]]:
    """Each record's concepts with their grades, from the columns `id`, `concept` and `grade`."""
    labels: dict[str, dict[str, float]] = {}
    for row in read_complete_rows(path, ["id", "concept", "grade"]):
        id_, concept = str(row.values["id"]).strip(), feature_name(str(row.values["concept"]))
        grade = parse_grade(row.values["grade"], f"{path}, line {row.line}")
        if labels.setdefault(id_, {}).setdefault(concept, grade) != grade:
            raise SourceError(f"{path}, line {row.line}: {concept!r} already has another grade for {id_!r}.")
    return labels


def parse_grade(value: object, place: str) -> float:
    text = str(value).strip().lower()
    try:
        grade = _WORDS[text] if text in _WORDS else float(text)
    except ValueError:
        grade = math.nan
    if not 0 <= grade < math.inf:
        raise SourceError(f"{place}: the grade {value!r} must be yes, no, or a number from 0 up, such as 2 or 0.5.")
    return grade


def judged_by_grades(base: KnowledgeBase, found: Candidates, grades: Mapping[str, float]) -> tuple[Judged, int]:
    """Candidates without a label have grade 0. Also gives the number of labels that name no candidate."""
    places = {node: at for at, node in enumerate(found.nodes)}
    graded, unmatched = np.zeros(len(places)), 0
    for concept, grade in grades.items():
        node = next((node for node in (base.named(concept), *base.senses(concept)) if node in places), None)
        if node is None:
            unmatched += 1
        else:
            graded[places[node]] = max(grade, graded[places[node]])
    return Judged(found.features, graded), unmatched


def judged_by_captions(finder: GistFinder, semfeat: Semfeat, texts: Sequence[str], captions: Sequence[str]) -> Judged:
    """`texts` is what the record itself has, and must not be among the `captions`."""
    found, relevant = finder.candidates(semfeat, texts), named_nodes(finder.anchors, captions)
    return Judged(found.features, np.array([float(node in relevant) for node in found.nodes]))


def named_nodes(anchors: Anchors, captions: Sequence[str]) -> set[int]:
    """Each phrase in its first sense, so that the picture has no say in its own labels."""
    named = {anchors.of_phrase(phrase)[0] for text in captions for phrase, _ in mentions(text, anchors.of_phrase)}
    concepts = [at for node in named if (at := anchors.concept(node)) is not None]
    keywords = (anchors.lexicon.names[above] for at in concepts for above in anchors.lexicon.broader[at])
    named |= {node for name in keywords for node in anchors.of_concept(name)}
    return named | {upper for node in named for upper in anchors.base.ancestors(node, _ANY_DEPTH)}
