"""Themes on the gist paper's news pairs, in IPTC's topics: how often a right one is among the first three."""

import argparse
import json
from collections.abc import Mapping

from benchmarks.harness import DATA, RememberingModels, table
from semfeat_os.arrays import unit
from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.pipeline import GistFinder
from semfeat_os.knowledge.store import shipped_wordnet
from semfeat_os.records import no_progress
from semfeat_os.themes.embedding import embedded
from semfeat_os.themes.importing import read_thesaurus
from semfeat_os.themes.ranking import WEIGHTS, Subject, ThemeFinder

VARIANTS = {
    "Seeds alone: their words in names and definitions": ("words", "named"),
    "Those, and the graph": ("words", "named", "graph"),
    "Embeddings alone: the seeds' concept vectors": ("vectors",),
    "Embeddings alone: the caption's": ("look",),
    "Embeddings alone: both": ("vectors", "look"),
    "All but the graph": ("vectors", "look", "words", "named"),
    "All but the caption's embedding, as in an ingest": ("vectors", "words", "named", "graph"),
    "The whole pipeline, as in `describe`": tuple(WEIGHTS),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="best")
    model = parser.parse_args().model
    bank, encode = shipped_bank(model), RememberingModels().named(model).encode_texts
    thesaurus = embedded(read_thesaurus(DATA / "thesaurus" / "iptc-media-topics.rdf"), encode, no_progress)
    pairs = [json.loads(line) for line in (DATA / "messages" / "pairs.jsonl").read_text("utf-8").splitlines()]
    right = json.loads((DATA / "messages" / "themes.json").read_text("utf-8"))
    gist, unseen = GistFinder(Anchors(shipped_wordnet(), bank.lexicon)), Semfeat({}, {}, {}, 0.0, False)
    meanings = unit(bank.frame.place_texts(encode([pair["caption"] for pair in pairs])))
    texts = [[*pair["objects"], pair["caption"]] for pair in pairs]
    subjects = [Subject(None, unseen, x, gist.linker.seeds(unseen, x), y) for x, y in zip(texts, meanings, strict=True)]

    def shares(weights: Mapping[str, float]) -> list[float]:
        finder = ThemeFinder(thesaurus, bank, gist.anchors, weights)
        found = [[theme.name for theme in finder.find(subject)] for subject in subjects]
        return [
            sum(not set(x[:k]).isdisjoint(right[pair["subject"]]) for x, pair in zip(found, pairs, strict=True))
            / len(pairs)
            for k in (1, 3)
        ]

    rows = [[name, *shares({x: WEIGHTS[x] * (x in kept) for x in WEIGHTS})] for name, kept in VARIANTS.items()]
    table([f"`{model}`, {len(pairs)} pairs", "First", "First three"], rows)


if __name__ == "__main__":
    main()
