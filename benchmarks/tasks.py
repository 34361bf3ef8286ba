"""The retrieval tasks, and what dense search scores on them, plain and tuned."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import DATA, stored_vectors
from semfeat_os import PictureIndex, Query
from semfeat_os.arrays import top, unit
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.lexicon import prompt
from semfeat_os.concepts.semfeat import Extractor
from semfeat_os.evaluation.metrics import Ranking, measure
from semfeat_os.evaluation.runs import read_qrels, read_queries, run_queries
from semfeat_os.search.probes import concept_probe, feedback_probes, name_probe, sentence_probe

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

    def tuned(self, photos: PictureIndex) -> float:
        return self.score(self.dense_run(photos, tuned=True))

    def dense_run(self, photos: PictureIndex, tuned: bool = False) -> dict[str, Ranking]:
        """Exact search over the index's own embeddings: by cosine, with "a photo of X." for words, or `tuned`."""
        ids, vectors = stored_vectors(photos.stored())
        rows, queries = {id_: row for row, id_ in enumerate(ids)}, self.queries()
        if self.kind == "examples":
            own = [rows[query.like[0]] for query in queries.values()]
            scores = tuned_examples(photos.stored().bank, vectors, own) if tuned else vectors[own] @ unit(vectors).T
            scores[np.arange(len(own)), own] = -np.inf
        else:
            texts = [query.text for query in queries.values()]
            scores = text_scores(photos, vectors, texts, self.kind == "words", tuned)
        return {
            id_: [(ids[at], float(row[at])) for at in top(row, DEPTH)] for id_, row in zip(queries, scores, strict=True)
        }


def text_scores(photos: PictureIndex, vectors: np.ndarray, texts: list[str], words: bool, tuned: bool) -> np.ndarray:
    """(texts, pictures). Tuned is each trick of ours that needs no terms: centring, whitening and the hub penalty."""
    embeddings = photos.encoder().encode_texts(list(map(prompt, texts)) if words else texts)
    if not tuned:
        return embeddings @ unit(vectors).T
    bank = photos.stored().bank
    if words:
        named = map(bank.lexicon.find, texts)
        probes = [
            name_probe(bank, x) if at is None else concept_probe(bank, at)
            for at, x in zip(named, embeddings, strict=True)
        ]
    else:
        probes = [sentence_probe(bank, each) for each in embeddings]
    hubness = np.array([semfeat.hubness for semfeat in Extractor(bank).extract(vectors)])
    directions, penalties = np.stack([probe.direction for probe in probes]), [probe.hub for probe in probes]
    return directions @ (vectors - bank.frame.image_mean).T - np.outer(penalties, hubness)


def tuned_examples(bank: Bank, vectors: np.ndarray, own: list[int]) -> np.ndarray:
    """Centred cosine, with each example moved towards its eight nearest records."""
    placed, rows = bank.frame.place_images(vectors), []
    for at in own:
        near = [each for each in top(placed @ placed[at], 9) if each != at][:8]
        rows.append(placed @ feedback_probes(bank, vectors[at], vectors[near])[0].direction)
    return np.stack(rows)


TASKS = [
    Task("objects", "words"),
    Task("objects", "examples"),
    Task("scenes", "words"),
    Task("scenes", "examples"),
    Task("sentences", "sentences"),
]
SENTENCES = TASKS[-1]
COLLECTIONS = ("objects", "scenes", "sentences")
CROWDED = [Task("clutter", "words"), Task("mirflickr", "words")]
"""Photos of many things, where a word is often not the main subject."""
