"""The knowledge bases of this machine, by the names that indexes record."""

from functools import cache
from pathlib import Path

from semfeat_os.errors import NotFoundError
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.records import Progress, no_progress
from semfeat_os.settings import data_dir, drafted

WORDNET = "wordnet"


def knowledge_names() -> list[str]:
    """WordNet, then the imported ones, oldest first."""
    files = sorted(_folder().glob("*.kb"), key=lambda file: file.stat().st_mtime)
    return [WORDNET, *(file.stem for file in files)]


def resolve_knowledge(name: str) -> str:
    """The full name. "wikipedia" means the latest import."""
    names = knowledge_names()
    if found := [known for known in names if name in (known, known.partition("-")[0])]:
        return found[-1]
    raise NotFoundError(
        f"This machine has no knowledge base {name!r}, only {', '.join(names)}. Run `semfeat gist import` on the same "
        f"dumps, or copy its file from the machine that did into {_folder()}. Searching needs neither."
    )


def open_knowledge(name: str) -> KnowledgeBase:
    return shipped_wordnet() if name == WORDNET else KnowledgeBase.open(_folder() / f"{resolve_knowledge(name)}.kb")


@cache
def shipped_wordnet() -> KnowledgeBase:
    return KnowledgeBase.open()


def import_knowledge(dumps: str | Path, progress: Progress = no_progress) -> str:
    """Imports a folder of Wikipedia dumps. The name that it returns follows from their content alone."""
    from semfeat_os.knowledge.wikipedia import import_wikipedia

    with drafted(_folder() / "unnamed") as draft:
        name = f"wikipedia-{import_wikipedia(Path(dumps), draft, progress).identity}"
        draft.rename(draft.with_name(f"{name}.kb"))
    return name


def _folder() -> Path:
    return data_dir() / "knowledge"
