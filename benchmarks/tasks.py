"""The five retrieval tasks, and what dense cosine search scores on them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import DATA, stored_vectors
from semfeat_os import PictureIndex, Query
from semfeat_os.arrays import top, unit
from semfeat_os.concepts.lexicon import prompt
from semfeat_os.evaluation.metrics import Ranking, measure
from semfeat_os.evaluation.runs import read_qrels, read_queries, run_queries

DEPTH = 100


@dataclass(frozen=True)
class Task:
    collection: str
    kind: str

    def __str__(self) -> str:
        return self.kind if self.kind == self.collection else f"{self.collection} {self.kind}"

    def queries(self, **settings: object) -> dict[str, Query]:
        return read_queries(DATA / self.collection / f"{self.kind}.queries.jsonl", Query(k=DEPTH, **settings))

    def qrels(self) -> dict[str, dict[str, int]]:
        return read_qrels(DATA / self.collection / f"{self.kind}.qrels")

    def score(self, run: Mapping[str, Ranking]) -> float:
        return measure(run, self.qrels(), DEPTH)[f"MAP@{DEPTH}"]

    def ours(self, photos: PictureIndex, **settings: object) -> float:
        """MAP@100 through the product, as `semfeat evaluate` runs it."""
        return self.score(dict(run_queries(photos.search, self.queries(**settings))))

    def dense(self, photos: PictureIndex) -> float:
        return self.score(self.dense_run(photos))

    def dense_run(self, photos: PictureIndex) -> dict[str, Ranking]:
        """Exact cosine search over the index's own embeddings, with "a photo of X." for words."""
        ids, vectors = stored_vectors(photos.stored())
        vectors, rows, queries = unit(vectors), {id_: row for row, id_ in enumerate(ids)}, self.queries()
        if self.kind == "examples":
            own = [rows[query.like[0]] for query in queries.values()]
            scores = vectors[own] @ vectors.T
            scores[np.arange(len(own)), own] = -1
        else:
            texts = [prompt(query.text) if self.kind == "words" else query.text for query in queries.values()]
            scores = photos.encoder().encode_texts(texts) @ vectors.T
        return {
            id_: [(ids[at], float(row[at])) for at in top(row, DEPTH)] for id_, row in zip(queries, scores, strict=True)
        }


TASKS = [
    Task("objects", "words"),
    Task("objects", "examples"),
    Task("scenes", "words"),
    Task("scenes", "examples"),
    Task("sentences", "sentences"),
]
SENTENCES = TASKS[-1]
COLLECTIONS = ("objects", "scenes", "sentences")
