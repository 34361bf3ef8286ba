"""Labels against the objects that people marked: precision, recall, places, and pairs of things in one picture."""

import argparse
import json
import re
from collections import defaultdict
from itertools import permutations
from statistics import fmean

import numpy as np

from benchmarks.harness import DATA, RememberingModels, drop, ingested, stored_vectors, table
from benchmarks.tasks import Task, text_scores
from semfeat_os import IndexChoices, PictureIndex, Query
from semfeat_os.evaluation.metrics import average_precision
from semfeat_os.search.boosts import label_names

LARGE = 0.1
LEAST_PHOTOS = 3
"""Two classes occur together if so many photos have both."""
CHILD = re.compile(
    r"\b(child|children|kids?|boys?|girls?|bab(y|ies)|toddlers?|infants?|youths?|young|little|teen\w*)\b"
)
SURELY_CHILD = re.compile(r"\b(child|children|kids?|bab(y|ies)|toddlers?|(little|young|small) (boys?|girls?))\b")
ADULT = re.compile(r"\b(man|men|woman|women|lady|ladies|guys?|adults?)\b")

Photos = set[str]


def matching(photos: PictureIndex, labels: list[str], exclude: list[str] | None = None) -> Photos:
    query = Query(filters=[f"labels={name}" for name in labels], exclude=exclude or (), k=10_000, details=False)
    return {hit.id for hit in photos.search(query)}


def pooled(found: list[Photos], truth: list[Photos]) -> tuple[float, float, float]:
    """Precision, recall and F1 over all the queries together."""
    right = sum(len(one & other) for one, other in zip(found, truth, strict=True))
    given, wanted = sum(map(len, found)), sum(map(len, truth))
    return right / max(given, 1), right / wanted, 2 * right / (given + wanted)


def objects(photos: PictureIndex, truth: dict[str, Photos]) -> list[list[object]]:
    names = [name for name in truth if name != "person"]
    found = {name: matching(photos, [name]) for name in names}
    precision, recall, _ = pooled([found[name] for name in names], [truth[name] for name in names])
    hits, lexicon = {hit.id: hit for hit in photos.search(Query(k=10_000))}, photos.stored().bank.lexicon
    boxes, large = defaultdict(list), set()
    for row in map(json.loads, (DATA / "clutter" / "objects.jsonl").read_text().splitlines()):
        for each in (each for each in row["objects"] if each["name"] in found):
            boxes[row["id"], each["name"]].append(each["box"])
            large |= {(row["id"], each["name"])} if each["area"] > LARGE else set()
    inside, by_chance = [], []
    for (id_, name), marked in boxes.items():
        if place := hits[id_].places.get(label_names(lexicon, lexicon.find(name))[0]):
            for shares, (x, y) in ((inside, np.add(place[:2], place[2:]) / 200), (by_chance, (0.5, 0.5))):
                shares.append(any(0 <= x - left <= w and 0 <= y - top <= h for left, top, w, h in marked))
    return [
        ['Precision of `labels=NAME`, "person" aside', precision],
        ["Recall", recall],
        ["Recall of objects over a tenth of the frame", fmean(id_ in found[name] for id_, name in large)],
        ["Right labels whose place has its centre in the object's box", fmean(inside)],
        ["The same for the centre of the picture", fmean(by_chance)],
        ["Labels shown for a photo", fmean(len(hit.labels) for hit in hits.values())],
    ]


def pairs(photos: PictureIndex, truth: dict[str, Photos]) -> list[list[object]]:
    """Dense gets the better of its plain and standardised scores, and whatever settings suit these very pairs best."""
    ids, vectors = stored_vectors(photos.stored())
    raw = text_scores(photos, vectors, list(truth), words=True, tuned=True)
    standard = (raw - raw.mean(axis=1, keepdims=True)) / raw.std(axis=1, keepdims=True)
    tables = [dict(zip(truth, scores, strict=True)) for scores in (raw, standard)]
    together = [(a, b) for a, b in permutations(truth, 2) if len(truth[a] & truth[b]) >= LEAST_PHOTOS]
    both = [(a, b) for a, b in together if a < b]
    only = [(a, b) for a, b in together if len(truth[a] - truth[b]) >= LEAST_PHOTOS]
    bars = np.arange(0, 5, 0.25)

    def mean_ap(rankings: list[list[str]], wanted: list[Photos]) -> float:
        return fmean(average_precision(x[:100], dict.fromkeys(y, 1)) for x, y in zip(rankings, wanted, strict=True))

    def best_map(asked: list[tuple[str, str]], wanted: list[Photos], ways: list) -> float:
        runs = ([np.argsort(-way(s[a], s[b])) for a, b in asked] for s in tables for way in ways)
        return max(mean_ap([[ids[at] for at in order[:100]] for order in run], wanted) for run in runs)

    def best_f1(asked: list[tuple[str, str]], wanted: list[Photos], combine: object, others: object) -> float:
        above = [{bar: {x: {ids[at] for at in np.flatnonzero(s[x] >= bar)} for x in s} for bar in bars} for s in tables]
        choices = ((sets[bar], sets[other]) for sets in above for bar in bars for other in others(bar))
        return max(pooled([combine(one[a], two[b]) for a, b in asked], wanted)[2] for one, two in choices)

    def ranked(query: Query) -> list[str]:
        return [hit.id for hit in photos.search(query)]

    usual = {"k": 100, "cutoff": False, "details": False}
    wanted = [truth[a] & truth[b] for a, b in both]
    rows: list[list[object]] = [
        [
            f"A AND B ({len(both)} pairs)",
            pooled([matching(photos, [a, b]) for a, b in both], wanted)[2],
            best_f1(both, wanted, set.intersection, lambda bar: [bar]),
            mean_ap([ranked(Query(concepts={a: 1, b: 1}, **usual)) for a, b in both], wanted),
            best_map(both, wanted, [np.add, np.minimum, lambda a, b: a + b + 2 * np.minimum(a, b)]),
        ]
    ]
    wanted = [truth[a] - truth[b] for a, b in only]
    ways = [lambda a, b, w=w: a - w * b for w in (0, 0.25, 0.5, 1)] + [
        lambda a, b, t=t: a - 99 * (b >= t) for t in bars
    ]
    rows.append(
        [
            f"A, not B ({len(only)} pairs)",
            pooled([matching(photos, [a], [b]) for a, b in only], wanted)[2],
            best_f1(only, wanted, set.difference, lambda bar: bars),
            mean_ap([ranked(Query(a, exclude=[b], **usual)) for a, b in only], wanted),
            best_map(only, wanted, ways),
        ]
    )
    return rows


def children(photos: PictureIndex) -> list[list[object]]:
    """Going by every caption that the set has of a photo."""
    captions = defaultdict(list)
    for name in ("captioned.jsonl", "other-captions.jsonl"):
        for row in map(json.loads, (DATA / "sentences" / name).read_text().splitlines()):
            captions[row["id"]] += [text.lower() for text in row.get("captions") or [row["caption"]]]
    task = Task("sentences", "sentences")
    qrels = task.qrels()
    for id_, query in task.queries().items():
        captions[next(iter(qrels[id_]))].append(query.text.lower())
    adults = {id_ for id_, x in captions.items() if any(map(ADULT.search, x)) and not any(map(CHILD.search, x))}
    young = {id_ for id_, x in captions.items() if any(map(SURELY_CHILD.search, x))}
    found = matching(photos, ["child"])
    return [
        [f'Photos of adults only with the label "child" ({len(adults)})', len(found & adults) / len(adults)],
        [f"Photos of children with it ({len(young)})", len(found & young) / len(young)],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    task, models = Task("clutter", "words"), RememberingModels()
    qrels = task.qrels()
    truth = {query.text: {x for x, grade in qrels[id_].items() if grade} for id_, query in task.queries().items()}
    for model in parser.parse_args().models:
        clutter, flickr = (
            ingested(f"labels-{name}", [DATA / name / "records.jsonl"], IndexChoices(model), models)
            for name in ("clutter", "sentences")
        )
        table([f"`{model}`", "share"], objects(clutter, truth) + children(flickr))
        table([f"`{model}`", "F1 of filters", "dense", "MAP@100", "dense"], pairs(clutter, truth))
        for photos in (clutter, flickr):
            drop(photos.cluster, photos.name)


if __name__ == "__main__":
    main()
