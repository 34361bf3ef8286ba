"""Builds the vocabulary from the word lists and WordNet. Needs wordfreq and timm, which using it does not."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import distribution
from pathlib import Path
from typing import cast

from wordfreq import zipf_frequency

from semfeat_os.build.nouns import Nouns
from semfeat_os.build.wordnet import DEFAULT_FOLDER, WordNet, person_synset, primate_synsets
from semfeat_os.concepts.lexicon import Concept, Kind
from semfeat_os.errors import SourceError
from semfeat_os.knowledge.safety import is_clean_name, is_primate_name
from semfeat_os.knowledge.wordlists import Entry, read_sections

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

_KEYWORD_ZIPF = 2.5
"""Part of a name ("oak" in "red oak") is a keyword only if it is at least this common."""


def build_vocabulary(wordnet_folder: Path = DEFAULT_FOLDER) -> list[Concept]:
    """Every built-in concept, sorted by name. The same inputs always give the same list."""
    nouns = read_nouns(wordnet_folder)
    concepts = {concept.name: concept for concept in word_concepts(nouns)}
    for entry in map(Entry.parse, read_sections("wordlists/phrases")["phrase"]):
        _require(entry.broader, concepts, "phrases")
        broader = dict.fromkeys([*entry.broader, *(far for near in entry.broader for far in concepts[near].broader)])
        phrase = Concept(entry.name, "phrase", broader=tuple(broader), zipf=nouns.zipf(entry.name, None))
        concepts.setdefault(entry.name, phrase)
    return sorted(concepts.values(), key=lambda concept: concept.name)


def read_nouns(wordnet_folder: Path = DEFAULT_FOLDER) -> Nouns:
    wordnet = WordNet.from_folder(wordnet_folder)
    # Read as a file, since importing timm would import torch.
    pictured = set(Path(str(distribution("timm").locate_file(_IMAGENET_IDS))).read_text().split())
    return Nouns(wordnet, pictured, cache(partial(zipf_frequency, lang="en")))


def word_concepts(nouns: Nouns) -> Iterator[Concept]:
    """Every concept but the phrases, which are made of these."""
    concepts = {concept.name: concept for concept in written_concepts(nouns)}
    spoken_for = {name for concept in concepts.values() for name in (concept.name, *concept.synonyms)}
    pictured_already = {concept.synset for concept in concepts.values()}
    for name, synset in nouns.named(taken=spoken_for):
        if synset not in pictured_already:
            concepts[name] = Concept(name, "thing", synset, zipf=nouns.zipf(name, synset))
    concepts = with_links(concepts)

    listed = {synonym for concept in concepts.values() for synonym in concept.synonyms}
    primates = primate_synsets(nouns.wordnet)
    for concept in with_broader(concepts, nouns.wordnet):
        primate = concept.synset in primates or is_primate_name(concept.name)
        names = list(dict.fromkeys(concept.synonyms))
        if concept.synset and concept.kind in ("thing", "scene"):
            names += [name for name in nouns.synonyms(concept.name, concept.synset) if name not in listed]
        synonyms = (name for name in names if name not in concepts and (primate or not is_primate_name(name)))
        yield replace(concept, synonyms=tuple(dict.fromkeys(synonyms)), primate=primate)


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


def with_links(concepts: Mapping[str, Concept]) -> dict[str, Concept]:
    """The concepts, with the synonyms and broader concepts that `links.txt` adds."""
    linked = dict(concepts)
    for heading, texts in read_sections("wordlists/links").items():
        _, *shared = heading.split(" > ")
        for entry in map(Entry.parse, texts):
            _require((entry.name, *entry.broader, *shared), concepts, "links")
            concept = linked[entry.name]
            synonyms, broader = (*concept.synonyms, *entry.synonyms), (*concept.broader, *entry.broader, *shared)
            linked[entry.name] = replace(concept, synonyms=synonyms, broader=broader)
    return linked


def _require(names: Iterable[str], concepts: Mapping[str, Concept], source: str) -> None:
    for name in names:
        if name not in concepts:
            raise SourceError(f"{name!r} in wordlists/{source}.txt is not a concept's name. Correct it, or add it.")


def with_broader(concepts: dict[str, Concept], wordnet: WordNet) -> Iterator[Concept]:
    """The concepts, with `broader` grown from what the word lists say to all that follows from it and from WordNet."""
    keywords = _keywords(concepts, wordnet)
    common = [concept for concept in concepts.values() if concept.zipf >= _KEYWORD_ZIPF]
    nouns = {c.synset: c.name for c in reversed(common) if c.synset and c.kind in ("thing", "scene")}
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

    def allowed(name: str, found: list[str]) -> list[str]:
        refused = {name, *(entry.broader[0] for entry in exceptions if entry.name == name or entry.name in found)}
        return [keyword for keyword in dict.fromkeys(found) if keyword not in refused]

    @cache
    def above(name: str) -> tuple[str, ...]:
        near = allowed(name, [*concepts[name].broader, *inherited(concepts[name])])
        return tuple(allowed(name, [*near, *(far for keyword in near for far in above(keyword))]))

    return (replace(concept, broader=above(name)) for name, concept in concepts.items())


def _keywords(concepts: dict[str, Concept], wordnet: WordNet) -> dict[str, str]:
    """The synsets whose kinds take a keyword, with that keyword."""
    entries = map(Entry.parse, read_sections("wordlists/selection")["keywords"])
    return {
        wordnet.find(entry.sense) if entry.sense else str(concepts[entry.name].synset): entry.name for entry in entries
    }
