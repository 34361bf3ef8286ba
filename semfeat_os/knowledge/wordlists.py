"""The plain-text lists in `data/`: `[section]` headings, entries between commas or line ends, and `#` comments."""

from dataclasses import dataclass

from semfeat_os.settings import PACKAGE_DATA


def read_sections(name: str) -> dict[str, list[str]]:
    """The entries under each heading of `data/NAME.txt`, in the order of the file."""
    sections: dict[str, list[str]] = {}
    entries: list[str] = []
    for line in (PACKAGE_DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            entries = sections.setdefault(line.strip()[1:-1], [])
        elif not line.startswith("#"):
            entries += filter(None, (entry.strip() for entry in line.split(",")))
    return sections


@dataclass(frozen=True, slots=True)
class Entry:
    """`name = word/hint + synonym > broader`, in which all but the name is optional."""

    name: str
    sense: str | None
    """A reference for `WordNet.find`, "-" for no sense at all, or None to leave the choice to the reader."""
    synonyms: tuple[str, ...]
    broader: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Entry":
        head, *broader = text.split(" > ")
        head, *synonyms = head.split(" + ")
        head, _, sense = head.partition(" = ")
        name, _, hint = head.partition("/")
        return cls(name, sense or (head if hint else None), tuple(synonyms), tuple(broader))
