"""What gist and themes add to the CPU time and the size of a captioned photo, starting with empty caches."""

import argparse
import time
import zlib
from dataclasses import replace

import orjson

from benchmarks.harness import DATA, RememberingModels, table
from semfeat_os.annotation.annotator import Annotator, Seen
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.pictures.decode import open_example
from semfeat_os.runs.models import Models

PHOTOS, ENCODED, BLOCK = 400, 16, 16


def seen(encoder: Encoder, annotator: Annotator, rows: list[dict]) -> list[Seen]:
    images = (open_example(DATA / "sentences" / row["image"], encoder.framing.side)[1] for row in rows)
    embedded = encoder.encode_pixels([encoder.framing.pixels(image) for image in images])
    return [
        Seen(x.whole, [row["caption"]], regions=annotator.spotter.spot(x.whole, x.patches))
        for x, row in zip(embedded, rows, strict=True)
    ]


def compressed(objects: list[dict]) -> float:
    return sum(len(zlib.compress(orjson.dumps(objects[at : at + BLOCK]))) for at in range(0, PHOTOS, BLOCK)) / PHOTOS


def measure(model: str) -> list[object]:
    rows = list(map(orjson.loads, (DATA / "sentences" / "captioned.jsonl").read_bytes().splitlines()[:PHOTOS]))
    bank, encoder = shipped_bank(model), Models(threads=1).named(model)
    settings = IndexSettings(model, bank.model, bank.identity)
    plain, full = Annotator(bank, replace(settings, knowledge=None)), Annotator(bank, settings)
    pictures = seen(RememberingModels().named(model), plain, rows)
    seen(encoder, plain, rows[:1])
    full.annotate(pictures[:1])
    times = [time.process_time()]
    for step in (lambda: seen(encoder, plain, rows[:ENCODED]), lambda: plain.annotate(pictures)):
        step()
        times.append(time.process_time())
    objects = full.annotate(pictures)
    reading, annotating = (times[1] - times[0]) / ENCODED, (times[2] - times[1]) / PHOTOS
    added = (time.process_time() - times[2]) / PHOTOS - annotating
    without = [{name: value for name, value in each.items() if not name.startswith("theme")} for each in objects]
    rest, size = reading + annotating, round(compressed(objects) - compressed(without))
    return [f"`{model}`", f"{rest * 1000:.0f}", f"{added * 1000:.1f}", f"{added / (added + rest):.0%}", size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["best", "fast"])
    header = [
        "Model",
        "CPU ms to decode, encode and label",
        "Gist and themes",
        "Their share",
        "Themes, compressed bytes",
    ]
    table(header, list(map(measure, parser.parse_args().models)))


if __name__ == "__main__":
    main()
