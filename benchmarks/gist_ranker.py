"""The gist ranker against seed confidence, on photos that it was not trained on. `--write` rebuilds the shipped one."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.harness import DATA, drop, ingested, stored_vectors, table
from semfeat_os import IndexChoices
from semfeat_os.concepts.semfeat import Extractor
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.features import CONFIDENCE, FEATURES
from semfeat_os.gist.formats import SHIPPED_RANKER
from semfeat_os.gist.pipeline import GistFinder
from semfeat_os.knowledge.store import shipped_wordnet
from semfeat_os.sources.tables import read_complete_rows
from semfeat_os.training.ranker.ascent import Judged, Lists, train_ranker
from semfeat_os.training.ranker.labels import judged_by_captions

HELD_OUT = 300


def column(file: str, name: str) -> dict:
    return {row.values["id"]: row.values[name] for row in read_complete_rows(DATA / "sentences" / file, ["id", name])}


def judged(model: str) -> dict[str, list[Judged]]:
    """The photos that no query targets, in order of id: without text, and with one caption as their text."""
    photos = ingested("gist-ranker", [DATA / "sentences" / "records.jsonl"], IndexChoices(model))
    bank, (ids, vectors) = photos.stored().bank, stored_vectors(photos.stored())
    drop(photos.cluster, photos.name)
    own, others = column("captioned.jsonl", "caption"), column("other-captions.jsonl", "captions")
    rows = [row for row, id_ in enumerate(ids) if id_ in others]
    finder = GistFinder(Anchors(shipped_wordnet(), bank.lexicon))
    pictures = list(zip((ids[row] for row in rows), Extractor(bank).extract(vectors[rows]), strict=True))
    return {
        f"`{model}`, {name}": [
            judged_by_captions(finder, semfeat, [own[id_]] * count, [x for x in others[id_] if x != own[id_]])
            for id_, semfeat in pictures
        ]
        for name, count in (("no text", 0), ("a caption", 1))
    }


def own_confidence(records: Sequence[Judged]) -> float:
    """Seeds by their confidence, and then the other nodes by theirs."""
    lists = Lists(records)
    return lists.mean_average_precision(
        lists.features[:, :, CONFIDENCE] - lists.features[:, :, FEATURES.index("intermediate")]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped ranker")
    write = parser.parse_args().write
    sets = judged("best") | judged("fast")
    ranker = train_ranker([each for records in sets.values() for each in records[HELD_OUT:]])
    inherited = replace(ranker, weights=tuple(np.eye(len(FEATURES))[CONFIDENCE]))
    held_out = {name: records[:HELD_OUT] for name, records in sets.items()}
    table(
        [f"MAP on {HELD_OUT} held-out photos", "Seeds by confidence", "Ancestors inherit it", "Learned"],
        [[name, own_confidence(x), *map(Lists(x).measure, (inherited, ranker))] for name, x in held_out.items()],
    )
    if write:
        SHIPPED_RANKER.write_bytes(ranker.to_bytes())


if __name__ == "__main__":
    main()
