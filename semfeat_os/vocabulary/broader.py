"""Finds each concept's broader keywords: beagle -> hound, dog, animal."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from semfeat_os.knowledge.wordlists import Entry, read_sections
from semfeat_os.knowledge.wordnet_files import WordNet
from semfeat_os.vocabulary.entries import Concept
from semfeat_os.vocabulary.phrases import named_parts

_KEYWORD_ZIPF = 2.5
"""Part of a name ("oak" in "red oak") is a keyword only if it is at least this common."""


def with_broader(concepts: dict[str, Concept], wordnet: WordNet) -> Iterator[Concept]:
    """The concepts, with `broader` grown from what the word lists say to all that follows from it and from WordNet."""
    keywords = _keywords(concepts, wordnet)
    common = [concept for concept in concepts.values() if concept.zipf >= _KEYWORD_ZIPF and concept.kind != "phrase"]
    nouns = {c.synset: c.name for c in reversed(common) if c.synset and c.kind in ("thing", "scene")}
    part_names = {synonym: c.name for c in common for synonym in c.synonyms} | {c.name: c.name for c in common}
    exceptions = [Entry.parse(text) for text in read_sections("wordlists/selection")["not broader"]]

    def inherited(concept: Concept) -> list[str]:
        if not concept.synset or concept.kind not in ("thing", "scene"):
            return []
        distances = wordnet.ancestors(concept.synset)
        found = []
        for synset in sorted(distances, key=lambda synset: (distances[synset], synset)):
            if synset in keywords:
                found.append(keywords[synset])
            elif synset in nouns and concept.name.endswith(f" {nouns[synset]}"):
                found.append(nouns[synset])
        return found

    @cache
    def above(name: str) -> tuple[str, ...]:
        concept = concepts[name]
        parts = named_parts(name, part_names) if concept.kind == "phrase" else []
        stated = [*concept.broader, *parts]
        found = dict.fromkeys([*stated, *inherited(concept), *(far for near in stated for far in above(near))])
        refused = {name, *(entry.broader[0] for entry in exceptions if entry.name == name or entry.name in found)}
        return tuple(keyword for keyword in found if keyword not in refused)

    return (replace(concept, broader=above(name)) for name, concept in concepts.items())


def _keywords(concepts: dict[str, Concept], wordnet: WordNet) -> dict[str, str]:
    """The synsets whose kinds take a keyword, with that keyword."""
    entries = map(Entry.parse, read_sections("wordlists/selection")["keywords"])
    return {
        wordnet.find(entry.sense) if entry.sense else str(concepts[entry.name].synset): entry.name for entry in entries
    }
