"""The thesauri that this machine has imported. An index that uses one has its own copy in the catalog."""

from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.errors import NotFoundError
from semfeat_os.gist.formats import identity
from semfeat_os.records import Progress
from semfeat_os.settings import cache_dir, data_dir, write_whole
from semfeat_os.themes.embedding import embedded
from semfeat_os.themes.importing import read_thesaurus
from semfeat_os.themes.thesaurus import Thesaurus

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

BUILTIN = "themes"
_IMPORTED = "thesaurus"


def is_thesaurus(name: str) -> bool:
    return name == BUILTIN or name.partition("-")[0] == _IMPORTED


def thesaurus_files() -> dict[str, Path]:
    """By their names, oldest first."""
    return {file.stem: file for file in sorted(_folder().glob("*.json"), key=lambda file: file.stat().st_mtime_ns)}


def import_thesaurus(file: str | Path) -> str:
    """From SKOS, a table or an indented list. The name that it returns follows from the terms alone."""
    data = read_thesaurus(Path(file)).to_bytes()
    name = f"{_IMPORTED}-{identity(data)}"
    write_whole(_folder() / f"{name}.json", data)
    return name


def open_thesaurus(name: str) -> Thesaurus:
    """ "thesaurus" means the latest import."""
    files = thesaurus_files()
    if not (found := [file for known, file in files.items() if name in (known, _IMPORTED)]):
        raise NotFoundError(
            f"This machine has no thesaurus {name!r}, only {', '.join([BUILTIN, *files])}. "
            "Run `semfeat gist import FILE` first."
        )
    return Thesaurus.from_bytes(found[-1].read_bytes(), str(found[-1]))


def with_embeddings(thesaurus: Thesaurus, encoder: "Encoder", progress: Progress) -> Thesaurus:
    """Made once for each model on this machine."""
    kept = cache_dir() / "thesauri" / identity(encoder.checkpoint.identity.encode() + thesaurus.to_bytes())
    if not kept.is_file():
        write_whole(kept, embedded(thesaurus, encoder.encode_texts, progress).to_bytes())
    return Thesaurus.from_bytes(kept.read_bytes(), str(kept))


def _folder() -> Path:
    return data_dir() / "thesauri"
