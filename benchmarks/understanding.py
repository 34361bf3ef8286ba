"""Whether queries are understood and answered: other languages, abstract words, steered examples, the window."""

import argparse
import random
import re
from statistics import fmean

from benchmarks.answers import read_lines
from benchmarks.harness import DATA, RememberingModels, connect, drop, ingested, table
from benchmarks.tasks import SENTENCES, Task
from benchmarks.wordlists import ABSTRACT, TRANSLATIONS
from semfeat_os import IndexChoices, PictureIndex, Query

SUBJECTS = (r"\bdogs?\b", r"\b(boy|girl|child|kid)", r"\bman\b", r"bi(ke|cycl)")
SETTINGS = {
    "in the snow": "snow",
    "on the beach": "beach|sand",
    "in the water": "water|lake|river|pool|ocean",
    "on the grass": "grass|field",
    "on the street": "street|road|sidewalk",
}
Rows = list[list[object]]


def ids(photos: PictureIndex, query: Query) -> list[str]:
    return [hit.id for hit in photos.search(query)]


def languages(photos: PictureIndex) -> Rows:
    """A hit is right if the English noun matches it. Nouns with under ten matches are judged on those."""
    good = []
    for english, others in TRANSLATIONS.items():
        if right := set(ids(photos, Query(english, k=5000, window=1, details=False))):
            for word in others:
                found = ids(photos, Query(word, details=False))
                good.append(len(right.intersection(found)) >= 0.8 * min(10, len(right)))
    return [[f"Foreign nouns with 8 right hits in their top 10, of {len(good)}", fmean(good)]]


def answered(photos: PictureIndex, what: str, texts: list[str]) -> Rows:
    return [[f"{what} that have matches", fmean(bool(ids(photos, Query(text, k=1))) for text in texts)]]


def absent(photos: PictureIndex) -> Rows:
    """As if a random half of the classes were indexed. A match depends on its record alone, so one index serves."""
    task = Task("objects", "words")
    queries, qrels = task.queries(), task.qrels()
    found = {
        id_: set(ids(photos, Query(query.text, k=2000, window=1, details=False))) for id_, query in queries.items()
    }
    empty = []
    for seed in range(40):
        present = random.Random(seed).sample(sorted(queries), len(queries) // 2)
        records = {record for id_ in present for record in qrels[id_]}
        empty += [found[id_].isdisjoint(records) for id_ in queries if id_ not in present]
    return [
        ["Absent `objects` classes that return nothing", fmean(empty)],
        ["Present ones that have a right match", fmean(not found[id_].isdisjoint(qrels[id_]) for id_ in queries)],
    ]


def steering(photos: PictureIndex) -> Rows:
    """The example's caption has the subject and not the setting. A right hit's caption has both."""
    captions = {row["id"]: row["caption"].lower() for row in read_lines(DATA / "sentences" / "captioned.jsonl")}
    scores: dict[str, list[float]] = {"an example with a setting": [], "the setting alone": [], "the example alone": []}
    for subject in SUBJECTS:
        having = [id_ for id_, caption in captions.items() if re.search(subject, caption)]
        for text, pattern in SETTINGS.items():
            right = {id_ for id_ in having if re.search(pattern, captions[id_])}
            for example in random.Random(1).sample(sorted(set(having) - right), 5) if len(right) >= 10 else ():
                queries = Query(text, like=[example]), Query(text), Query(like=[example])
                for each, query in zip(scores.values(), queries, strict=True):
                    each.append(len(right.intersection(ids(photos, query))) / 10)
    return [[f"P@10 of {name}", fmean(each)] for name, each in scores.items()]


def window(photos: PictureIndex, count: int) -> Rows:
    texts = [query.text for query in SENTENCES.queries().values()][:count]

    def first(text: str, size: int) -> list[str]:
        return ids(photos, Query(text, k=1, window=size, cutoff=False, details=False))

    return [["Sentences whose first hit a window of 5 keeps", fmean(first(x, 5) == first(x, 2000) for x in texts)]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse", metavar="NAME", help="read the indexes bench-NAME-objects, -scenes and -sentences")
    parser.add_argument("--sentences", type=int, default=1000, help="how many sentences try the window")
    options, models = parser.parse_args(), RememberingModels()
    objects, scenes, sentences = indexes = [
        PictureIndex(connect(), f"bench-{options.reuse}-{name}", models)
        if options.reuse
        else ingested(f"understanding-{name}", [DATA / name / "records.jsonl"], IndexChoices("best"), models)
        for name in ("objects", "scenes", "sentences")
    ]
    keywords = [query.text for query in Task("scenes", "words").queries().values()]
    rows = absent(objects) + answered(scenes, "`scenes` keywords", keywords)
    rows += answered(sentences, "Abstract words on `sentences`", ABSTRACT) + steering(sentences)
    rows += languages(PictureIndex(objects.cluster, ",".join(each.name for each in indexes), models))
    table(["`best`", "share"], rows + (window(sentences, options.sentences) if options.sentences else []))
    for photos in [] if options.reuse else indexes:
        drop(photos.cluster, photos.name)


if __name__ == "__main__":
    main()
