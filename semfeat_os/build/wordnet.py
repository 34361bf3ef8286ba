"""Reads the nouns of a WordNet 3.0 folder, in the formats of wndb(5WN) and cntlist(5WN)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.knowledge.safety import allowed_people, rules
from semfeat_os.knowledge.wordlists import Entry

DEFAULT_FOLDER = Path("/usr/share/wordnet")
_FIRST_NOUN_FILE = 3
_NOUN_FILES = (
    "tops act animal artifact attribute body cognition communication event feeling food group location motive object "
    "person phenomenon plant possession process quantity relation shape state substance time"
)
_OFFENSIVE_GLOSS = re.compile(r"\b(offensive (term|name|word|slang)|obscene|vulgar slang|derogatory|disparaging|slur)")


@dataclass(frozen=True, slots=True)
class Synset:
    """One sense, with its lemmas as WordNet capitalises them and its pointers to other nouns, by symbol."""

    id: str
    domain: str
    lemmas: tuple[str, ...]
    pointers: dict[str, list[str]]
    gloss: str

    @property
    def parents(self) -> list[str]:
        return self.pointers.get("@", []) + self.pointers.get("@i", [])


@dataclass(slots=True)
class WordNet:
    """Words are lower case, with spaces. `senses` lists each word's synsets, the most frequent first."""

    synsets: dict[str, Synset]
    senses: dict[str, list[str]]
    sense_counts: Counter[tuple[str, str]]
    """How often a word was tagged with a synset in SemCor."""
    word_counts: Counter[str]
    """How often a word was tagged at all, as any part of speech."""
    other_words: set[str]
    """Verbs, adjectives and adverbs."""
    _ancestors: dict[str, dict[str, int]] = field(default_factory=dict)

    @classmethod
    def from_folder(cls, folder: Path = DEFAULT_FOLDER) -> "WordNet":
        synsets = {synset.id: synset for synset in map(_parse_synset, _lines(folder / "data.noun"))}
        senses = {}
        for line in _lines(folder / "index.noun"):
            word, _, count, *rest = line.split()
            senses[word.replace("_", " ")] = [f"n{offset}" for offset in rest[-int(count) :]]
        sense_counts: Counter[tuple[str, str]] = Counter()
        word_counts: Counter[str] = Counter()
        for line in _lines(folder / "cntlist.rev"):
            key, number, count = line.split()
            word, position = key.replace("_", " ").split("%")
            word_counts[word] += int(count)
            if position[0] == "1" and int(number) <= len(senses.get(word, ())):
                sense_counts[word, senses[word][int(number) - 1]] += int(count)
        other_words = {
            line.split()[0].replace("_", " ")
            for part in ("verb", "adj", "adv")
            for line in _lines(folder / f"index.{part}")
        }
        return cls(synsets, senses, sense_counts, word_counts, other_words)

    def ancestors(self, synset: str) -> dict[str, int]:
        """The synset itself and all that it is a kind or an instance of, each with its distance."""
        if synset not in self._ancestors:
            found = {synset: 0}
            for parent in self.synsets[synset].parents:
                for ancestor, distance in self.ancestors(parent).items():
                    found[ancestor] = min(distance + 1, found.get(ancestor, distance + 1))
            self._ancestors[synset] = found
        return self._ancestors[synset]

    def find(self, reference: str) -> str:
        """The synset that a word list means by `word` (its first sense), `word/2` or `word/hint`.

        A hint is the sense's domain, or a lemma of the sense or of an ancestor, or failing those, part of its gloss.
        """
        word, _, hint = reference.partition("/")
        senses = self.senses.get(word, [])
        if hint.isdigit():
            senses = senses[int(hint) - 1 :]
        elif hint:
            by_kind = [sense for sense in senses if hint in self._hints(sense)]
            senses = by_kind or [sense for sense in senses if hint in self.synsets[sense].gloss.lower()]
        if not senses:
            raise SourceError(f"WordNet has no noun for the word list entry {reference!r}.")
        return senses[0]

    def kinds_of(self, references: Iterable[str]) -> set[str]:
        """The senses that `find` gives for the references, with all their kinds and instances."""
        roots = set(map(self.find, references))
        return {id_ for id_ in self.synsets if not roots.isdisjoint(self.ancestors(id_))}

    def _hints(self, synset: str) -> set[str]:
        lemmas = {lemma.lower() for ancestor in self.ancestors(synset) for lemma in self.synsets[ancestor].lemmas}
        return lemmas | {self.synsets[synset].domain}


def _lines(path: Path) -> Iterator[str]:
    try:
        text = path.read_text(encoding="utf-8")
    except OSError as error:
        raise SourceError(
            f"Cannot read {path}: {error.strerror}. Name a WordNet 3.0 folder, such as Debian's wordnet-base installs."
        ) from error
    return (line for line in text.splitlines() if not line.startswith(" "))


def _parse_synset(line: str) -> Synset:
    head, _, gloss = line.partition("|")
    offset, lex_file, _, count, *rest = head.split()
    end = 2 * int(count, 16)
    pointers = defaultdict(list)
    for at in range(end + 1, len(rest), 4):
        if rest[at + 2] == "n":
            pointers[rest[at]].append(f"n{rest[at + 1]}")
    lemmas = tuple(lemma.replace("_", " ") for lemma in rest[:end:2])
    domain = _NOUN_FILES.split()[int(lex_file) - _FIRST_NOUN_FILE]
    return Synset(f"n{offset}", domain, lemmas, dict(pointers), gloss.strip())


def person_synset(wordnet: WordNet, entry: Entry) -> str | None:
    """The sense of an allowed person's name: the one that the list gives, or the first that is a person or group."""
    if entry.sense:
        return None if entry.sense == "-" else wordnet.find(entry.sense)
    senses = wordnet.senses.get(entry.name, [])
    return next((sense for sense in senses if wordnet.synsets[sense].domain in ("person", "group", "tops")), None)


def unsafe_synsets(wordnet: WordNet) -> set[str]:
    """Every person off the allow-list, every kind of a blocked sense, and every sense defined as offensive."""
    usages = {wordnet.find(usage) for usage in ("disparagement/1", "ethnic slur", "obscenity/2")}
    blocked = wordnet.kinds_of(rules()["senses"]) | {
        synset.id
        for synset in wordnet.synsets.values()
        if synset.domain == "person"
        or not usages.isdisjoint(synset.pointers.get(";u", ()))
        or _OFFENSIVE_GLOSS.search(synset.gloss)
    }
    return blocked - {person_synset(wordnet, entry) for entry in allowed_people().values()}


def primate_synsets(wordnet: WordNet) -> set[str]:
    """Apes, monkeys and their kin, without humans."""
    return wordnet.kinds_of(["primate/animal"]) - wordnet.kinds_of(["homo/hominid"])
