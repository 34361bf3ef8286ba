"""Tagged collections with topic labels, split for training and testing: `scenes`, MIRFlickr-25k and its subset."""

import random
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import DATA
from semfeat_os.records import Json
from semfeat_os.sources.tables import read_complete_rows
from semfeat_os.training.topics.examples import read_topic_labels


@dataclass(frozen=True)
class Collection:
    records: list[Json]
    """Each with `id`, an absolute `image`, `tags`, and a `split` of "train" or "test"."""
    topics: dict[str, set[str]]
    depth: int
    """How many hits MAP is taken over."""

    def ids(self, split: str) -> list[str]:
        return sorted(record["id"] for record in self.records if record["split"] == split)


def scenes() -> Collection:
    return _split(DATA / "scenes", "tagged.jsonl", 100)


def mirflickr_subset() -> Collection:
    """Without tags. MAP is over every test photo, as in the paper."""
    return _split(DATA / "mirflickr", "records.jsonl", None)


def _split(folder: Path, manifest: str, depth: int | None) -> Collection:
    train, test = (read_topic_labels(folder / f"topics-{split}.csv") for split in ("train", "test"))
    splits = dict.fromkeys(train.ids, "train") | dict.fromkeys(test.ids, "test")
    records = [
        row.values | {"image": str(folder / row.values["image"]), "split": splits[row.values["id"]]}
        for row in read_complete_rows(folder / manifest, ["id", "image"])
        if row.values["id"] in splits
    ]
    return Collection(
        records, {name: ids | test.members[name] for name, ids in train.members.items()}, depth or len(test.ids)
    )


def mirflickr(pictures: Path, annotations: Path) -> Collection:
    """From the unpacked `mirflickr` folder and that of its annotations. Three fifths are for training, at random."""
    numbers = sorted(int(file.stem.removeprefix("im")) for file in pictures.glob("im*.jpg"))
    files = [file for file in sorted(annotations.glob("*.txt")) if file.stem != "README"]
    if not (numbers and files):
        raise SystemExit(f"Expected im1.jpg and so on in {pictures}, and sky.txt and so on in {annotations}.")
    train = set(random.Random(0).sample(numbers, len(numbers) * 3 // 5))
    records = [
        {
            "id": str(number),
            "image": str((pictures / f"im{number}.jpg").absolute()),
            "tags": (pictures / "meta" / "tags" / f"tags{number}.txt").read_text("utf-8", "replace").split(),
            "split": "train" if number in train else "test",
        }
        for number in numbers
    ]
    return Collection(records, {file.stem: set(file.read_text().split()) for file in files}, len(numbers) - len(train))
