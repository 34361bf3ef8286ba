"""The concepts that the word lists name, each tied to its WordNet sense."""

from collections.abc import Iterator
from typing import cast

from semfeat_os.errors import SourceError
from semfeat_os.knowledge.safety import is_clean_name, person_synset
from semfeat_os.knowledge.wordlists import Entry, read_sections
from semfeat_os.vocabulary.entries import Concept, Kind
from semfeat_os.vocabulary.nouns import Nouns

_LISTS = ("safety/people", "wordlists/everyday", "wordlists/written")
_DOMAINS = {
    "action": {"act", "event", "process", "phenomenon"},
    "attribute": {"attribute", "substance", "shape", "time", "phenomenon"},
    "scene": {"artifact", "object", "location", "group", "event", "act", "time", "phenomenon", "food"},
    "place": {"artifact", "object", "location"},
    "style": {"artifact", "communication", "group"},
}
"""A word gets its first sense in one of these domains, unless its entry says otherwise."""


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
