"""A user's graded labels for the gist ranker."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from semfeat_os.errors import SourceError
from semfeat_os.gist.pipeline import Candidates
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.nodes import feature_name
from semfeat_os.sources.tables import read_complete_rows
from semfeat_os.training.ranker import Judged

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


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
