"""Ranking measures, as trec_eval defines them."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from semfeat_os.errors import SourceError

Grades = Mapping[str, int]
Ranking = Sequence[tuple[str, float]]


def average_precision(ranked: Sequence[str], grades: Grades) -> float:
    """Divided by the number of all relevant records, found or not."""
    ranks = [rank for rank, id_ in enumerate(ranked, 1) if grades.get(id_, 0) > 0]
    relevant = sum(grade > 0 for grade in grades.values())
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / relevant if relevant else 0.0


def precision(ranked: Sequence[str], grades: Grades, k: int) -> float:
    return sum(grades.get(id_, 0) > 0 for id_ in ranked[:k]) / k


def ndcg(ranked: Sequence[str], grades: Grades, k: int) -> float:
    def gain(found: Sequence[int]) -> float:
        return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in enumerate(found[:k], 1))

    ideal = gain(sorted(grades.values(), reverse=True))
    return gain([grades.get(id_, 0) for id_ in ranked]) / ideal if ideal else 0.0


def measure(run: Mapping[str, Ranking], qrels: Mapping[str, Grades], k: int = 100) -> dict[str, float]:
    """Means over the queries that have judgements. One that found nothing counts as zero."""
    judged = [([id_ for id_, _ in ranking[:k]], qrels[query]) for query, ranking in run.items() if query in qrels]
    if not judged:
        raise SourceError("No query has judgements: the ids in the two files differ.")
    return {
        f"MAP@{k}": fmean(average_precision(ranked, grades) for ranked, grades in judged),
        f"P@{min(k, 10)}": fmean(precision(ranked, grades, min(k, 10)) for ranked, grades in judged),
        f"nDCG@{k}": fmean(ndcg(ranked, grades, k) for ranked, grades in judged),
        "queries": len(judged),
    }
