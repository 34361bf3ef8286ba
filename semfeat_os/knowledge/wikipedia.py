"""Imports Wikipedia's articles and categories as a knowledge base. Redirects become lemmas."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from semfeat_os.errors import SourceError
from semfeat_os.knowledge.base import KnowledgeBase
from semfeat_os.knowledge.graph import Edge, Edges, Lemma, Node, feature_name, node_flags
from semfeat_os.knowledge.safety import allowed_people, is_clean_name, is_primate_name, is_sensitive_category
from semfeat_os.knowledge.wikipedia_tables import Dumps, Tables, read_tables
from semfeat_os.knowledge.wordlists import read_sections
from semfeat_os.knowledge.writer import write_knowledge_base
from semfeat_os.records import Progress, no_progress

HUB_MEMBERS = 10_000
"""A category with more members than this is a hub."""
_MAINTENANCE = re.compile(
    r"^(All (\w+ )*(articles|pages)|Articles|Pages|Wikipedia|WikiProject|CS1|Redirects|Use \w+|Webarchive|Commons) "
    r"|\b(stubs|templates|[Dd]isambiguation pages|([Hh]idden|[Tt]racking|[Mm]aintenance|[Ss]tub) categories)$"
)
_CONTAINER = re.compile(r" by (\w+ )*(country|continent|city|year|decade|century|type|topic|name)$|^Lists? of ")
_QUALIFIER = re.compile(r" \([^()]*\)$")
_TITLE, _REDIRECT, _QUALIFIED, _CATEGORY = range(4)
"""The tiers of a phrase's senses: "Jaguar", then a redirect, then "Jaguar (band)", then a category."""


def import_wikipedia(folder: Path, path: Path, progress: Progress = no_progress) -> KnowledgeBase:
    """Reads the dumps in `folder` and writes the file `path`. After any failure, `path` is as it was before."""
    if path.is_dir():
        raise SourceError(f"{path} is a folder. Name the file to write the knowledge base to.")
    tables = read_tables(Dumps.from_folder(folder), progress)
    maintenance = _categories_where(tables, _MAINTENANCE.search)
    pages = np.flatnonzero(tables.is_content & ~maintenance)
    numbers = np.full(len(tables.titles), -1, np.int32)
    numbers[pages] = np.arange(len(pages))
    links = numbers[tables.memberships]
    lower, upper = links[(links >= 0).all(axis=1)].T
    del links
    if not len(lower):
        raise SourceError(f"No page in {folder} is in any category. Are the dumps all of one wiki and date?")
    types = np.full(len(lower), Edge.CATEGORY, np.uint8)
    write_knowledge_base(path, "wikipedia", _nodes(tables, pages, progress), (lower, upper, types))
    return KnowledgeBase.open(path)


def _nodes(tables: Tables, pages: np.ndarray, progress: Progress) -> Iterator[Node]:
    count = len(tables.titles)
    sources, targets = tables.redirects.T
    aliases = Edges.from_pairs(count, targets, sources, np.zeros(len(sources), np.uint8))
    members = np.bincount(tables.memberships[:, 1], minlength=count)
    # Two steps reach "People > Chemists > Marie Curie". With many more, Wikipedia's categories reach everything.
    sensitive = _categories_where(tables, is_sensitive_category)
    sensitive = _with_members(tables, _with_members(tables, sensitive))
    primates = _with_members(tables, _categories_where(tables, is_primate_name))
    hub_names = set(read_sections("wordlists/hubs")["hub categories"])
    name_of = _unique_names(tables, pages)

    for done, page in enumerate(pages.data):
        title, is_category = tables.titles[page], tables.is_category.item(page)
        plain = feature_name(title)
        safe = is_clean_name(title) and (not sensitive.item(page) or plain in allowed_people())
        primate = primates.item(page) or is_primate_name(title)
        others = [tables.titles[alias] for alias, _ in aliases.of(page)]
        flags = node_flags(
            safe=safe,
            hub=is_category and (plain in hub_names or members.item(page) > HUB_MEMBERS),
            technical=bool(_CONTAINER.search(title)),
            primate=primate,
        )
        yield Node(
            f"Category:{title}" if is_category else title,
            name_of(page) if safe else f"#{tables.page_ids[page]}",
            [lemma for lemma in _lemmas(title, others, is_category) if primate or not is_primate_name(lemma.text)],
            tables.texts[tables.text_of.item(page)] if safe else "",
            flags,
        )
        if done % 10_000 == 0 or done + 1 == len(pages):
            progress("Naming pages", done + 1, len(pages))


def _lemmas(title: str, redirects: list[str], is_category: bool) -> Iterator[Lemma]:
    for text in (title, *redirects):
        if is_clean_name(text):
            bare = _QUALIFIER.sub("", text)
            tier = _CATEGORY if is_category else _QUALIFIED if bare != text else _TITLE if text == title else _REDIRECT
            # The number of redirects is the only sign of fame in these tables.
            yield Lemma(bare.lower(), tier, rank=-len(redirects))


def _unique_names(tables: Tables, pages: np.ndarray) -> Callable[[int], str]:
    """Articles, then older pages, keep the plain name. No title holds "#", so a page id settles any other clash."""
    ranked = pages[np.lexsort((tables.page_ids[pages], tables.is_category[pages]))]
    qualified, numbered = np.zeros((2, len(tables.titles)), bool)

    def name_of(page: int) -> str:
        name = feature_name(tables.titles[page]) + (" (category)" if qualified.item(page) else "")
        return f"{name} #{tables.page_ids[page]}".lstrip() if numbered.item(page) or not name else name

    def repeats() -> np.ndarray:
        hashes = np.fromiter((hash(name_of(page)) for page in ranked.data), np.int64, len(ranked))
        return np.delete(ranked, np.unique(hashes, return_index=True)[1])

    qualified[repeats()] = True
    qualified &= tables.is_category
    numbered[repeats()] = True
    return name_of


def _categories_where(tables: Tables, test: Callable[[str], object]) -> np.ndarray:
    found = np.zeros(len(tables.titles), bool)
    categories = np.flatnonzero(tables.is_category & tables.is_content)
    found[categories] = [bool(test(tables.titles[page])) for page in categories.data]
    return found


def _with_members(tables: Tables, chosen: np.ndarray) -> np.ndarray:
    members, categories = tables.memberships.T
    grown = chosen.copy()
    grown[members[chosen[categories]]] = True
    return grown
