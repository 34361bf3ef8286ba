"""MAP@100 through OpenSearch, beside plain and tuned dense search, and the fusion of text and picture."""

import argparse
from collections import Counter
from statistics import geometric_mean

from benchmarks.harness import DATA, RememberingModels, drop, ingested, table
from benchmarks.tasks import CROWDED, DEPTH, SENTENCES, TASKS
from semfeat_os import IndexChoices
from semfeat_os.evaluation.metrics import Ranking
from semfeat_os.evaluation.runs import run_queries

VARIANTS = {"default": {}, "--no-rescore": {"rescore": False}, "--window 100": {"window": 100}}


def tasks(model: str, variants: list[str], gist: bool) -> None:
    models, choices = RememberingModels(), IndexChoices(model) if gist else IndexChoices(model, gist=False)
    every = [*CROWDED, *TASKS]
    names = dict.fromkeys(task.collection for task in every)
    indexes = {name: ingested(f"quality-{name}", [DATA / name / "records.jsonl"], choices, models) for name in names}
    dense = [task.dense(indexes[task.collection]) for task in every]

    def row(name: str, scores: list[float]) -> list[object]:
        ratios = [mine / theirs for mine, theirs in zip(scores, dense, strict=True)]
        return [
            name,
            *(f"{x:.3f} ({ratio:.3f})" for x, ratio in zip(scores, ratios, strict=True)),
            geometric_mean(ratios),
        ]

    rows = [["dense cosine", *dense, ""], row("tuned dense", [task.tuned(indexes[task.collection]) for task in every])]
    for name in variants:
        rows.append(row(name, [task.ours(indexes[task.collection], **VARIANTS[name]) for task in every]))
    table([f"`{model}`" + ("" if gist else ", no gist"), *map(str, every), "geometric mean"], rows)
    for photos in indexes.values():
        drop(photos.cluster, photos.name)


def fusion(model: str) -> None:
    photos = ingested("quality-fusion", [DATA / "sentences" / "captioned.jsonl"], IndexChoices(model))
    weights = (0.0, 0.25, 0.5, 0.75, 1.0)
    runs = {weight: dict(run_queries(photos.search, SENTENCES.queries(image_weight=weight))) for weight in weights}
    by_ranks = {query: fused_ranks(runs[0.0][query], runs[1.0][query]) for query in runs[0.0]}
    scores = [SENTENCES.score(run) for run in (*runs.values(), by_ranks)]
    table(["--image-weight", *map(str, weights), "fusion of ranks"], [[f"`{model}`", *scores]])
    drop(photos.cluster, photos.name)


def fused_ranks(text: Ranking, picture: Ranking) -> Ranking:
    """The paper's fusion: a weighted sum of a record's two ranks. One that a list lacks ranks just past its end."""
    total: Counter[str] = Counter()
    for ranking, weight in ((picture, 0.8), (text, 0.2)):
        total.update({id_: weight * (DEPTH - rank) for rank, (id_, _) in enumerate(ranking)})
    return total.most_common(DEPTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["best", "fast"])
    parser.add_argument("--only-default", action="store_true", help="skip the variants and the fusion")
    parser.add_argument("--no-gist", action="store_true")
    options = parser.parse_args()
    for model in options.models:
        tasks(model, ["default"] if options.only_default else list(VARIANTS), not options.no_gist)
        if not options.only_default:
            fusion(model)


if __name__ == "__main__":
    main()
