"""Learned concepts through OpenSearch: ranking the test photos, dropping random groups, and the paper's Table 2."""

import argparse
import json
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.harness import DATA, RememberingModels, drop, ingested, table
from benchmarks.tasks import DEPTH, Task
from semfeat_os import IndexChoices, PictureIndex, Query
from semfeat_os.api.training import GroupSources
from semfeat_os.cluster.scan import scan
from semfeat_os.concepts.bank import Bank
from semfeat_os.evaluation.metrics import measure
from semfeat_os.evaluation.runs import run_queries
from semfeat_os.sources.tables import read_complete_rows
from semfeat_os.training.concepts.gathering import GroupFields
from semfeat_os.training.options import TrainOptions

SCENES = DATA / "scenes"
TOPICS = GroupSources([SCENES / "topics-train.csv"], fields=GroupFields("topic"))
VARIANTS = {
    "default": TrainOptions(),
    "--no-readmit": TrainOptions(readmit=False),
    "--cut 100": TrainOptions(cut=100),
}


def topics_of(part: str) -> dict[str, str]:
    rows = read_complete_rows(SCENES / f"topics-{part}.csv", ["id", "topic"])
    return {row.values["id"]: row.values["topic"] for row in rows}


def write_rows(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def scenes_index(part: str, choices: IndexChoices, models: RememberingModels, scratch: Path) -> PictureIndex:
    """The topic is kept only as a number that no search can match, for leaving a topic's photos out."""
    rows = [
        {"id": id_, "image": str(SCENES / "images" / f"{id_}.jpg"), "code": int(topic[1:]) + 0.5}
        for id_, topic in topics_of(part).items()
    ]
    return ingested(f"learned-{part}", [write_rows(scratch / f"{part}.jsonl", rows)], choices, models)


def ranking(test: PictureIndex) -> list[float]:
    """MAP@100 with and without rescoring, then the precision and recall of a search with default settings."""
    qrels: dict[str, dict[str, int]] = defaultdict(dict)
    for id_, topic in topics_of("test").items():
        qrels[topic][id_] = 1

    def run(**settings: object) -> dict:
        return dict(run_queries(test.search, {topic: Query(topic, k=DEPTH, **settings) for topic in qrels}))

    answers = run()
    right = sum(id_ in qrels[topic] for topic, hits in answers.items() for id_, _ in hits)
    maps = [measure(run(cutoff=False, rescore=rescore), qrels, DEPTH)[f"MAP@{DEPTH}"] for rescore in (True, False)]
    return [*maps, right / sum(map(len, answers.values())), right / sum(map(len, qrels.values()))]


def topics(train: PictureIndex, test: PictureIndex) -> Bank:
    rows = []
    for name, options in reversed(VARIANTS.items()):
        bank = train.concepts.learn(TOPICS, options).bank
        test.concepts.reset()
        test.concepts.options(defer=True).include(bank)
        before = ranking(test)
        test.apply()
        rows = [[name, *ranking(test)], *rows]
    rows.insert(1, ["default, before `apply`", *before])
    table(["Test photos of `scenes`", "MAP@100", "with --no-rescore", "precision", "recall"], rows)
    return bank


def silence(bank: Bank, test: PictureIndex, flowers: PictureIndex) -> None:
    names = bank.lexicon.names
    flowers.concepts.include(bank)
    absent = [not test.search(Query(name, filters=[f"code!={int(name[1:]) + 0.5}"])) for name in names]
    rows = [
        ["the test photos", fmean(not test.search(name) for name in names)],
        ["the test photos of the other 49 topics", fmean(absent)],
        ["`groups`, which is all flowers", fmean(not flowers.search(name) for name in names)],
    ]
    table(["Searching for each topic in", "share with no hit"], rows)
    hits = scan(test.cluster, test.name, {"_source": ["semfeat.visual"]})
    counts = [len(hit["_source"]["semfeat"]["visual"].keys() & set(names)) for hit in hits]
    print(f"Learned concepts among a test photo's top K: mean {fmean(counts):.1f}, most {max(counts)}\n")


def random_groups(train: PictureIndex, scratch: Path) -> None:
    random, ids, rows = np.random.default_rng(0), sorted(topics_of("train")), []
    real = [outcome.coherence for outcome in train.concepts.learn(TOPICS).outcomes]
    for size in (10, 30, 100):
        listed = [{"id": id_, "group": f"random {n}"} for n in range(50) for id_ in random.choice(ids, size, False)]
        outcomes = train.concepts.learn(GroupSources([write_rows(scratch / "random.jsonl", listed)])).outcomes
        scores = [outcome.coherence for outcome in outcomes]
        dropped = sum(outcome.verdict == "incoherent" for outcome in outcomes)
        rows.append([f"{size} random photos", f"{dropped} of {len(outcomes)}", min(scores), max(scores)])
    dropped = sum(score < TrainOptions().min_coherence for score in real)
    rows.append(["30 photos of a topic", f"{dropped} of {len(real)}", min(real), max(real)])
    table(["Groups of", "dropped", "least coherence", "greatest"], rows)


def examples(objects: PictureIndex, topics: Bank, tags: Bank) -> None:
    task, rows = Task("objects", "examples"), []
    for name, bank, alone in (
        ("built-in", None, False),
        ("learned from topics", topics, True),
        ("learned from tags", tags, True),
        ("built-in and topics", topics, False),
        ("built-in and tags", tags, False),
    ):
        objects.concepts.options(defer=bank is not None).reset()
        if bank:
            objects.concepts.include(bank, alone=alone)
        rows.append([name, len(objects.stored().bank), task.ours(objects, rescore=False), task.ours(objects)])
    rows.append(["dense cosine", "", "", task.dense(objects)])
    table(["Search by example on `objects`", "concepts", "MAP@100, concepts only", "rescored"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="best")
    parser.add_argument("--parts", nargs="+", default=["topics", "random", "examples"])
    options = parser.parse_args()
    models, choices = RememberingModels(), IndexChoices(options.model, gist=False)
    made = []

    def index(name: str, manifest: Path) -> PictureIndex:
        made.append(ingested(f"learned-{name}", [manifest], choices, models))
        return made[-1]

    with tempfile.TemporaryDirectory() as folder:
        made.append(train := scenes_index("train", choices, models, Path(folder)))
        if "topics" in options.parts:
            made.append(test := scenes_index("test", choices, models, Path(folder)))
            silence(topics(train, test), test, index("flowers", DATA / "groups" / "records.jsonl"))
        if "random" in options.parts:
            random_groups(train, Path(folder))
    if "examples" in options.parts:
        by_tags = GroupSources(indexed=True, fields=GroupFields("tags"))
        tagged = index("tagged", SCENES / "tagged.jsonl")
        tags = tagged.concepts.learn(by_tags, replace(TrainOptions(), prefix="corel", skip_small=True)).bank
        examples(index("objects", DATA / "objects" / "records.jsonl"), train.concepts.learn(TOPICS).bank, tags)
    for photos in made:
        drop(photos.cluster, photos.name)


if __name__ == "__main__":
    main()
