"""The paper's Table 1 on real Flickr groups with 30% wrong photos: three rerankers at four cuts."""

import argparse
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, drop, ingested, table
from semfeat_os import IndexChoices
from semfeat_os.arrays import top
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import builtin_background
from semfeat_os.evaluation.metrics import precision
from semfeat_os.records import no_progress
from semfeat_os.training.concepts.gathering import GroupFields, gather_indexed
from semfeat_os.training.concepts.groups import Gathering, Group, Photo, embeddings_of
from semfeat_os.training.concepts.learning import Negatives, learn
from semfeat_os.training.options import TrainOptions

WRONG = 0.3
CUTS = (70, 80, 90, 100)
ROWS = {
    "avg_sim": TrainOptions("avg_sim", readmit=False),
    "kNN": TrainOptions("knn", readmit=False),
    "skNN": TrainOptions("sknn", readmit=False),
    "skNN, readmitting (default)": TrainOptions(),
}


def split(groups: list[Group], random: np.random.Generator) -> tuple[list[Group], list[Group]]:
    """Half of the uploaders train, and the other half test."""
    uploaders = sorted({photo.uploader for group in groups for photo in group.photos})
    training = set(random.permutation(uploaders)[: len(uploaders) // 2])
    return tuple(
        [Group(each.name, [photo for photo in each.photos if (photo.uploader in training) == side]) for each in groups]
        for side in (True, False)
    )


def polluted(group: Group, others: list[Group], bulk: bool, random: np.random.Generator) -> Group:
    """Wrong photos are other flowers: of any kind under their real uploaders, or of one kind under one uploader."""
    offered = others[random.integers(len(others))].photos if bulk else [p for each in others for p in each.photos]
    count = round(len(group.photos) * WRONG / (1 - WRONG))
    wrong: list[Photo] = [offered[at] for at in random.choice(len(offered), count, replace=False)]
    photos = group.photos + ([replace(photo, uploader="(bulk)") for photo in wrong] if bulk else wrong)
    return Group(group.name, photos, frozenset(photo.id for photo in photos))


def measure(groups: list[Group], bank: Bank, bulk: bool, together: bool, splits: int) -> dict[tuple, list]:
    """For each row and cut, every model's P@100 and the share of wrong photos that it was fitted to."""
    frame, background, found = bank.frame, builtin_background(bank, None, no_progress), defaultdict(list)
    for seed in range(splits):
        random = np.random.default_rng(seed)
        training, testing = split(groups, random)
        noisy = [polluted(each, [other for other in training if other is not each], bulk, random) for each in training]
        tested = [photo for group in testing for photo in group.photos]
        placed = frame.place_images(embeddings_of(tested))
        shared = Negatives.draw(noisy, (), background, frame)
        for clean, group, test in zip(training, noisy, testing, strict=True):
            pool = shared if together else Negatives.draw([group], (), background, frame)
            photos, grades = frame.place_images(embeddings_of(group.photos)), {photo.id: 1 for photo in test.photos}
            for row, options in ROWS.items():
                for cut in CUTS:
                    model = learn(group, photos, pool, replace(options, cut=cut))
                    ranked = [tested[at].id for at in top(placed @ model.weights, 100)]
                    wrong = model.kept[len(clean.photos) :].sum() / model.kept.sum()
                    found[row, cut].append((precision(ranked, grades, 100), wrong))
            model = learn(clean, photos[: len(clean.photos)], pool, TrainOptions(cut=100))
            found["clean"].append(precision([tested[at].id for at in top(placed @ model.weights, 100)], grades, 100))
    return found


def cell(results: list[tuple[float, float]]) -> str:
    return f"{fmean(each for each, _ in results):.3f} ({fmean(each for _, each in results):.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="best")
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    photos = ingested("groups", [DATA / "groups" / "records.jsonl"], IndexChoices(options.model))
    stored, gathering = photos.stored(), Gathering(1000)
    gather_indexed(stored, GroupFields(), gathering, no_progress)
    drop(photos.cluster, photos.name)
    print("P@100 (share of wrong photos among those kept)\n")
    for together in (False, True):
        for bulk in (False, True):
            found = measure(gathering.groups(), stored.bank, bulk, together, options.splits)
            title = f"{'Bulk upload' if bulk else 'Scattered'}, {'groups together' if together else 'each group alone'}"
            table([title, *map(str, CUTS)], [[row, *(cell(found[row, cut]) for cut in CUTS)] for row in ROWS])
            for rival, cut in (("kNN", 80), ("skNN", 100)):
                gains = np.array(found["skNN", 80])[:, 0] - np.array(found[rival, cut])[:, 0]
                error = gains.std(ddof=1) / len(gains) ** 0.5
                print(f"skNN at 80 less {rival} at {cut}: {gains.mean():+.3f}, standard error {error:.3f}")
            print(f"Without the wrong photos: {fmean(found['clean']):.3f}\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
