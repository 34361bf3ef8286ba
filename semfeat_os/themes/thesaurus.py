"""A subject thesaurus: its terms and their hierarchy, its stored form, and the built-in one."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import orjson

from semfeat_os.arrays import Floats, quantize_rows, unit
from semfeat_os.concepts.lexicon import plain
from semfeat_os.errors import FormatError, NotFoundError
from semfeat_os.knowledge.wordlists import singular_forms
from semfeat_os.settings import PACKAGE_DATA

FORMAT = 1
BUILTIN_LIST = PACKAGE_DATA / "wordlists" / "themes.txt"


@dataclass(frozen=True, slots=True)
class Term:
    id: str
    """The thesaurus's own: a URI, a code, or else the name."""
    name: str
    broader: tuple[str, ...] = ()
    """Ids."""
    synonyms: tuple[str, ...] = ()
    definition: str = ""
    unseen: bool = False
    """Whether it, and all below it, needs a record's text."""
    sensitive: bool = False
    """Whether the picture has no say in it, whatever the safety rules make of its name."""


@dataclass(frozen=True, eq=False)
class Thesaurus:
    """Themes are positions in `terms`, whose hierarchy has no circle."""

    terms: Sequence[Term]
    embeddings: Floats | None = None
    """(n, d) Unit rows, by the model of the index that uses it."""
    editorial: bool = False
    """Whether its terms say only what a picture is about. A user's are keywords too, for whatever it shows."""

    @cached_property
    def names(self) -> list[str]:
        """What records call each theme: its own name, with its broader term or its id where others have it too."""
        names = [term.name for term in self.terms]
        for hints in ([names[up[0]] if up else "" for up in self.parents], [term.id for term in self.terms]):
            counts = Counter(map(str.casefold, names))
            names = [
                f"{term.name} ({hint})" if hint and counts[name.casefold()] > 1 else name
                for term, name, hint in zip(self.terms, names, hints, strict=True)
            ]
        return names

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def parents(self) -> list[list[int]]:
        at = {term.id: position for position, term in enumerate(self.terms)}
        return [[at[id_] for id_ in term.broader] for term in self.terms]

    def ancestors(self, theme: int) -> list[int]:
        """Nearest first."""
        found = [theme]
        for lower in found:
            found += [upper for upper in self.parents[lower] if upper not in found]
        return found[1:]

    def inherited(self, own: Sequence[bool]) -> list[bool]:
        """For each theme, whether something holds of it or of a broader one."""
        return [any(own[each] for each in (at, *self.ancestors(at))) for at in range(len(own))]

    def lineage(self, theme: int) -> list[str]:
        """The names from the top down to it, by each term's first broader one."""
        line = [theme]
        while self.parents[line[-1]]:
            line.append(self.parents[line[-1]][0])
        return [self.names[at] for at in reversed(line)]

    def lookup(self, phrase: str) -> int | None:
        """By name, id or synonym, in any letter case and in the singular or plural."""
        if phrase in self.positions:
            return self.positions[phrase]
        return next((self._spellings[x] for x in (phrase, *_forms(phrase)) if x in self._spellings), None)

    def find(self, phrase: str) -> int:
        if (theme := self.lookup(phrase)) is None:
            near = ", ".join([name for name in self.names if plain(phrase)[:5] in plain(name)][:5])
            hint = f" Those that are spelled alike: {near}." if near else ""
            raise NotFoundError(f"There is no theme {phrase!r}.{hint} `semfeat gist themes` lists them.")
        return theme

    @cached_property
    def _spellings(self) -> dict[str, int]:
        terms = list(enumerate(self.terms))
        synonyms = {form: at for at, term in terms for name in term.synonyms for form in _forms(name)}
        singulars = {form: at for at, term in terms for form in _forms(term.name)}
        names = {plain(name): at for at, name in enumerate(self.names) if plain(name)}
        return synonyms | singulars | names | {term.id: at for at, term in terms}

    def to_bytes(self) -> bytes:
        integers = b"" if self.embeddings is None else quantize_rows(self.embeddings)[0].tobytes()
        terms = [asdict(term) for term in self.terms]
        return orjson.dumps({"format": FORMAT, "terms": terms, "embeddings": base64.b64encode(integers).decode()})

    @classmethod
    def from_bytes(cls, data: bytes, origin: str) -> "Thesaurus":
        try:
            content = orjson.loads(data)
            if content["format"] > FORMAT:
                raise FormatError(f"{origin} is from a later release. Upgrade semfeat-os to open it.")
            terms = [Term(**x | {"broader": (*x["broader"],), "synonyms": (*x["synonyms"],)}) for x in content["terms"]]
            integers = np.frombuffer(base64.b64decode(content["embeddings"]), np.int8)
            return cls(terms, unit(integers.reshape(len(terms), -1).astype(np.float32)) if len(integers) else None)
        except (ValueError, KeyError, TypeError) as error:
            raise FormatError(f"{origin} is damaged. Import it again.") from error


def _forms(phrase: str) -> list[str]:
    words = plain(phrase)
    return [words, *singular_forms(words)] if words else []


def embeddings_path(preset: str) -> Path:
    return PACKAGE_DATA / f"{preset}.themes.npy"


@cache
def builtin_thesaurus(model: str = "") -> Thesaurus:
    """With its embeddings, where the model is a preset."""
    if model and embeddings_path(model).is_file():
        return replace(builtin_thesaurus(), embeddings=unit(np.load(embeddings_path(model)).astype(np.float32)))
    terms: list[Term] = []
    above: list[str] = []
    for line in BUILTIN_LIST.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            head, _, definition = line.strip().partition(": ")
            name, *synonyms = head.lstrip("*!").split(" + ")
            del above[(len(line) - len(line.lstrip())) // 2 :]
            terms.append(
                Term(name, name, tuple(above[-1:]), tuple(synonyms), definition, head[0] == "*", head[0] == "!")
            )
            above.append(name)
    return Thesaurus(terms, editorial=True)
