"""Builds the vocabulary from the word lists and WordNet. Needs wordfreq and timm, which using it does not."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import distribution
from itertools import product
from pathlib import Path
from typing import cast

from wordfreq import zipf_frequency

from semfeat_os.build.nouns import Nouns
from semfeat_os.build.wordnet import DEFAULT_FOLDER, WordNet, person_synset, primate_synsets
from semfeat_os.concepts.lexicon import Concept, Kind
from semfeat_os.errors import SourceError
from semfeat_os.knowledge.safety import is_clean_name, is_primate_name
from semfeat_os.knowledge.wordlists import Entry, read_sections, singular_forms

_IMAGENET_IDS = "timm/data/_info/imagenet21k_goog_synsets.txt"

_LISTS = ("safety/people", "wordlists/everyday", "wordlists/written")
_DOMAINS = {
    "action": {"act", "event", "process", "phenomenon"},
    "attribute": {"attribute", "substance", "shape", "time", "phenomenon"},
    "scene": {"artifact", "object", "location", "group", "event", "act", "time", "phenomenon", "food"},
    "place": {"artifact", "object", "location"},
    "style": {"artifact", "communication", "group"},
}
"""A word gets its first sense in one of these domains, unless its entry says otherwise."""

_LONGEST_PART = 3
_MISLEADING_PARTS = {"black and white", "orange", "looking", "rail"}
"""Concepts whose words mean something else inside a phrase: an orange shirt is no fruit."""

_KEYWORD_ZIPF = 2.5
"""Part of a name ("oak" in "red oak") is a keyword only if it is at least this common."""


def build_vocabulary(wordnet_folder: Path = DEFAULT_FOLDER) -> list[Concept]:
    """Every built-in concept, sorted by name. The same inputs always give the same list."""
    wordnet = WordNet.from_folder(wordnet_folder)
    # Read as a file, since importing timm would import torch.
    pictured = set(Path(str(distribution("timm").locate_file(_IMAGENET_IDS))).read_text().split())
    nouns = Nouns(wordnet, pictured, cache(partial(zipf_frequency, lang="en")))

    concepts = {concept.name: concept for concept in written_concepts(nouns)}
    for name in compose_phrases():
        concepts.setdefault(name, Concept(name, "phrase", zipf=nouns.zipf(name, None)))
    spoken_for = {name for concept in concepts.values() for name in (concept.name, *concept.synonyms)}
    pictured_already = {concept.synset for concept in concepts.values()}
    for name, synset in nouns.named(taken=spoken_for):
        if synset not in pictured_already:
            concepts[name] = Concept(name, "thing", synset, zipf=nouns.zipf(name, synset))

    primates = primate_synsets(wordnet)
    finished = []
    for concept in with_broader(concepts, wordnet):
        primate = concept.synset in primates or is_primate_name(concept.name)
        names = dict.fromkeys(concept.synonyms)
        if concept.synset and concept.kind in ("thing", "scene"):
            names |= dict.fromkeys(nouns.synonyms(concept.name, concept.synset))
        synonyms = tuple(name for name in names if name not in concepts and (primate or not is_primate_name(name)))
        finished.append(replace(concept, synonyms=synonyms, primate=primate))
    return sorted(finished, key=lambda concept: concept.name)


def written_concepts(nouns: Nouns) -> Iterator[Concept]:
    for source in _LISTS:
        for heading, texts in read_sections(source).items():
            kind, *shared = heading.split(" > ")
            for entry in map(Entry.parse, texts):
                if not all(map(is_clean_name, (entry.name, *entry.synonyms))):
                    raise SourceError(f"{entry.name!r} in {source}.txt breaks the safety rules. Remove or rename it.")
                synset = _synset(nouns, entry, kind)
                zipf = nouns.zipf(entry.name, None if kind in ("action", "attribute") else synset)
                yield Concept(entry.name, cast(Kind, kind), synset, entry.synonyms, (*entry.broader, *shared), zipf)


def _synset(nouns: Nouns, entry: Entry, kind: str) -> str | None:
    wordnet = nouns.wordnet
    if kind == "person":
        return person_synset(wordnet, entry)
    if entry.sense:
        return None if entry.sense == "-" else wordnet.find(entry.sense)
    senses = [sense for sense in wordnet.senses.get(entry.name, ()) if sense not in nouns.unsafe]
    if kind == "thing":
        return nouns.photo_sense(entry.name) or next(iter(senses), None)
    return next((sense for sense in senses if wordnet.synsets[sense].domain in _DOMAINS[kind]), None)


def compose_phrases() -> Iterator[str]:
    tables = read_sections("wordlists/phrases")
    for heading in tables:
        if " x " in heading:
            yield from map(" ".join, product(*(tables.get(side, [side]) for side in heading.split(" x "))))
    yield from tables["single phrases"]


def named_parts(phrase: str, names: Mapping[str, str]) -> list[str]:
    """The concepts that a phrase names, longest match first from the left, without the phrase itself.

    `names` maps each name and synonym to its concept.
    """
    words = phrase.split()
    parts = []
    start = 0
    while start < len(words):
        spans = (words[start : start + size] for size in range(min(_LONGEST_PART, len(words) - 1), 0, -1))
        forms = (form for span in map(" ".join, spans) for form in (span, *singular_forms(span)))
        part = next((form for form in forms if form in names), "")
        start += max(1, len(part.split()))
        if part and part not in _MISLEADING_PARTS:
            parts.append(names[part])
    return parts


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
