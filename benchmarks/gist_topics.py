"""Ranking pictures by topic: Table 1 of Weiland and others (2018), beside logistic regression."""

import argparse
import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import orjson
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.gist_collections import Collection, mirflickr, mirflickr_subset, scenes
from benchmarks.harness import drop, ingested, table
from semfeat_os import IndexChoices, PictureIndex, Query
from semfeat_os.arrays import unit
from semfeat_os.evaluation.metrics import average_precision, precision
from semfeat_os.gist.topics import ASSIGNED, TopicSet, record_terms
from semfeat_os.runs.models import Models, annotator_for
from semfeat_os.training.records import read_seen
from semfeat_os.training.topics.fitting import Examples, train_topics

Row = list[object]
WINDOW = 2000


class Experiment:
    """Rows of its matrices are the training records, and then the test records."""

    def __init__(self, collection: Collection, photos: PictureIndex) -> None:
        self.collection, self.photos = collection, photos
        self.train, self.test = collection.ids("train"), collection.ids("test")
        self.names = sorted(collection.topics)
        ids = self.train + self.test
        truth = np.array([[id_ in collection.topics[name] for name in self.names] for id_ in ids], np.float32)
        self.labels, self.truth = truth[: len(self.train)], truth[len(self.train) :]
        self.seen = list(read_seen(photos.stored(), ids).values())
        self.annotator = annotator_for(photos.stored())
        self.readings = list(self.annotator.read(self.seen))

    def seeds_alone(self) -> Iterator[Row]:
        """The product has no such setting, so these are scored in NumPy, with its own trainer."""
        finder, ranker = self.annotator.finder, self.annotator.ranker
        unseen = {"votes": {}, "terms": {}, "labels": {}, "regions": {}}
        for name, blind in (("Gist(S_t)", unseen), ("Gist(S_t,i)", {})):
            if blind and not any(seen.texts for seen in self.seen):
                continue
            graphs = (
                finder.candidates(replace(reading.semfeat, **blind), seen.texts, intermediates=False)
                for reading, seen in zip(self.readings, self.seen, strict=True)
            )
            terms = [record_terms(graph.ranked(ranker).weights) for graph in graphs]
            yield self._by_scores(name, self._margins(terms, np.zeros((len(terms), 0), np.float32), len(terms)))

    def product(self, labels: Path) -> Iterator[Row]:
        """`topics train`, then `search --topic` among the test records."""
        with labels.open("w", newline="", encoding="utf-8") as file:
            pairs = [(self.train[row], self.names[column]) for row, column in np.argwhere(self.labels)]
            csv.writer(file).writerows([("id", "topic"), *pairs, *((id_, "") for id_ in self.train)])
        topics = self.photos.topics.options(defer=True)
        query = Query(
            filters=["split=test"], k=self.collection.depth, cutoff=False, window=max(WINDOW, self.collection.depth)
        )
        for name, inputs in (("Gist(S_t,i,I)", "gist"), ("+ visual terms", "terms"), ("+ vector", "all")):
            topics.train(labels, inputs)
            yield self._by_search(name, query)
        yield self._by_search("The same, with a window of 200", replace(query, window=200))
        topics.remove(self.names)

    def newcomers(self) -> Iterator[Row]:
        """The default, for pictures that were not in the index, even unlabelled, when the topics were trained."""
        terms = [record_terms(reading.gist.weights, reading.semfeat) for reading in self.readings]
        placed = self.photos.stored().bank.frame.place_images(np.stack([x.embedding for x in self.readings]))
        yield self._by_scores(
            "The same, on pictures added after training", self._margins(terms, placed, len(self.train))
        )
        assigned = self._margins(terms, placed, len(terms)) >= ASSIGNED
        right = self.truth[assigned].sum()
        print(f"Assigned topics: precision {right / assigned.sum():.3f}, recall {right / self.truth.sum():.3f}\n")

    def baselines(self) -> Iterator[Row]:
        tagged = any(seen.texts for seen in self.seen)
        tags = DictVectorizer().fit_transform(
            [dict.fromkeys(seen.texts if tagged else [""], 0.3) for seen in self.seen]
        )
        tags = sparse.csr_array((tags.data, tags.indices.astype(np.int32), tags.indptr.astype(np.int32)), tags.shape)
        dense, count = unit(np.stack([seen.embedding for seen in self.seen])), len(self.train)
        for name, inputs in (("tags", tags), ("dense", dense), ("tags + dense", sparse.hstack([tags, dense], "csr"))):
            if "tags" in name and not tagged:
                continue
            model = LogisticRegression(C=100, max_iter=500)
            each = OneVsRestClassifier(model).fit(inputs[:count], self.labels.astype(int))
            yield self._by_scores(f"Logistic regression on {name}, one a topic", each.decision_function(inputs[count:]))
            if (self.labels.sum(axis=1) == 1).all():
                model.fit(inputs[:count], self.labels.argmax(axis=1))
                yield self._by_scores("The same, multinomial", model.predict_proba(inputs[count:]))

    def _margins(self, terms: Sequence[Mapping[str, int]], vectors: np.ndarray, known: int) -> np.ndarray:
        topics = TopicSet(train_topics(self.names, Examples(terms[:known], vectors[:known], self.labels), None))
        rows = range(len(self.train), len(terms))
        return np.array([list(topics.margins(terms[row], vectors[row]).values()) for row in rows])

    def _by_search(self, name: str, query: Query) -> Row:
        return self._by_run(
            name, {x: [hit.id for hit in self.photos.search(replace(query, topic=x))] for x in self.names}
        )

    def _by_scores(self, name: str, scores: np.ndarray) -> Row:
        best = np.argsort(-scores, axis=0, kind="stable")[: self.collection.depth].T
        return self._by_run(name, {x: [self.test[at] for at in rows] for x, rows in zip(self.names, best, strict=True)})

    def _by_run(self, name: str, run: Mapping[str, Sequence[str]]) -> Row:
        judged = [(run[x], dict.fromkeys(self.collection.topics[x].intersection(self.test), 1)) for x in self.names]
        return [name, fmean(average_precision(*x) for x in judged), fmean(precision(*x, 50) for x in judged)]


def compare(collection: Collection, model: str, name: str = "gist-topics", models: Models | None = None) -> list[Row]:
    with TemporaryDirectory() as folder:
        manifest = Path(folder) / "records.jsonl"
        manifest.write_bytes(b"\n".join(map(orjson.dumps, collection.records)))
        photos = ingested(name, [manifest], IndexChoices(model), models)
        run = Experiment(collection, photos)
        rows = [*run.seeds_alone(), *run.product(Path(folder) / "labels.csv"), *run.newcomers(), *run.baselines()]
    drop(photos.cluster, photos.name)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="best")
    parser.add_argument("--mirflickr", nargs=2, type=Path, metavar=("PICTURES", "ANNOTATIONS"))
    parser.add_argument("--subset", action="store_true", help="the untagged `mirflickr` of the data folder")
    options = parser.parse_args()
    collection = (
        mirflickr(*options.mirflickr) if options.mirflickr else (mirflickr_subset if options.subset else scenes)()
    )
    table([f"`{options.model}`", f"MAP@{collection.depth}", "P@50"], compare(collection, options.model))


if __name__ == "__main__":
    main()
