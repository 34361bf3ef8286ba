"""The duplicate report on real photos and 200 resized copies: `python -m benchmarks.duplicates [SET...]`.

Each copy is a JPEG of quality 60 to 90, with between a quarter and nine tenths of its original's sides. Growth is
timed twice: the whole report on the index as it fills, and the grouping alone on random records.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.harness import DATA, RememberingModels, connect, drop, table
from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.arrays import unit
from semfeat_os.runs.duplicates import group_duplicates

COPIES = 200
SETS = ["objects", "scenes", "sentences", "clutter", "mirflickr", "groups", "background"]


def resized_copies(originals: list[Path], folder: Path) -> dict[str, str]:
    """Each copy's original."""
    chance, copies = random.Random(0), {}
    for number, original in enumerate(chance.sample(originals, COPIES)):
        image, scale = ImageOps.exif_transpose(Image.open(original)), chance.uniform(0.25, 0.9)
        small = image.resize([max(1, round(side * scale)) for side in image.size])
        profile = image.info.get("icc_profile") if image.mode == "RGB" else None
        small.convert("RGB").save(copy := folder / f"{number}.jpg", quality=chance.randint(60, 90), icc_profile=profile)
        copies[str(copy)] = str(original)
    return copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--model", default="fast")
    arguments = parser.parse_args()
    originals = sorted(file.resolve() for name in arguments.sets for file in (DATA / name / "images").rglob("*.*"))
    photos = PictureIndex(connect(), "bench-duplicates", RememberingModels())
    drop(photos.cluster, photos.name)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        copies = resized_copies(originals, Path(scratch).resolve())
        files = [*originals, *copies]
        for share in (4, 2, 1):
            photos.ingest(files[: len(files) // share], IngestOptions(IndexChoices(arguments.model)))
            photos.photos.duplicates()
            started = time.perf_counter()
            groups = photos.photos.duplicates()
            rows.append(["The report", len(files) // share, time.perf_counter() - started])
    photos.delete()
    group_of = {each.id: number for number, group in enumerate(groups) for each in group}
    found = sum(copy in group_of and group_of[copy] == group_of.get(original) for copy, original in copies.items())
    others = [group for group in groups if sum(each.id not in copies for each in group) > 1]
    print(f"{found} of {COPIES} copies found. {len(others)} groups join photos of the data itself.\n")
    chance = np.random.default_rng(0)
    for count in (10_000, 40_000, 160_000):
        vectors = unit(chance.standard_normal((count, 512), np.float32)).astype(np.float16)
        hashes, started = chance.integers(1, 2**64, count, np.uint64), time.perf_counter()
        group_duplicates(vectors, hashes)
        rows.append(["Grouping alone", count, time.perf_counter() - started])
    table(
        ["What", "Records", "Seconds", "Microseconds a record"], [[*row, round(1e6 * row[2] / row[1])] for row in rows]
    )


if __name__ == "__main__":
    main()
