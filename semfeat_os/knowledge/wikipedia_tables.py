"""Joins Wikipedia's dumped tables into arrays. No table is ever held as Python objects."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from semfeat_os.errors import SourceError
from semfeat_os.knowledge.arrayfile import Strings, StringsBuilder
from semfeat_os.knowledge.sqldump import damaged, open_dump, read_columns, read_rows
from semfeat_os.records import Progress

Join = Callable[[np.ndarray], np.ndarray]

_ARTICLE, _CATEGORY = 0, 14
_BATCH = 1 << 14
_LONGEST_TEXT = 400


@dataclass(frozen=True, slots=True)
class Dumps:
    """The files of one wiki on one date. Older dumps have no `linktarget`, and newer ones no `abstract`."""

    page: Path
    redirect: Path
    categorylinks: Path
    page_props: Path
    linktarget: Path | None
    abstract: Path | None

    @classmethod
    def from_folder(cls, folder: Path) -> "Dumps":
        """Finds files named as Wikimedia names them, such as `enwiki-20260101-page.sql.gz`."""
        if not folder.is_dir():
            raise SourceError(f"{folder} is not a folder. Name the one that holds Wikipedia's SQL dumps.")

        def find(name: str) -> Path | None:
            found = sorted(path for path in folder.iterdir() if f"-{path.name}".endswith((f"-{name}", f"-{name}.gz")))
            if len(found) > 1:
                raise SourceError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one of them.")
            return found[0] if found else None

        def require(table: str) -> Path:
            if (path := find(f"{table}.sql")) is None:
                raise SourceError(f"{folder} has no *-{table}.sql.gz. Download it from the same dump as the others.")
            return path

        page, redirect, categorylinks, page_props = map(require, ("page", "redirect", "categorylinks", "page_props"))
        linktarget = None if "cl_to" in read_columns(categorylinks) else require("linktarget")
        return cls(page, redirect, categorylinks, page_props, linktarget, find("abstract.xml"))


class _Lookup:
    """A map between integers, which answers -1 for a key that it lacks."""

    def __init__(self, keys: np.ndarray, values: np.ndarray | None = None) -> None:
        order = np.argsort(keys, kind="stable")
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._values = np.append(order if values is None else values[order], -1).astype(np.int32)

    def __call__(self, keys: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys[at] == keys, self._values[at], -1)


@dataclass(frozen=True, slots=True)
class Tables:
    """A page is a position in `titles`: an article, a category or a redirect to one."""

    titles: Strings
    page_ids: np.ndarray
    is_category: np.ndarray
    is_content: np.ndarray
    """Neither a redirect, a hidden category nor a disambiguation page."""
    redirects: np.ndarray
    """(redirects, 2): the redirecting page and its target."""
    memberships: np.ndarray
    """(links, 2): the member and its category, both content."""
    texts: Strings
    text_of: np.ndarray
    """Each page's position in `texts`, which starts with an empty one."""


def read_tables(dumps: Dumps, progress: Progress) -> Tables:
    titles, page_ids, is_category, is_content, by_title = _read_pages(dumps.page, progress)
    by_id = _Lookup(page_ids)

    texts, text_of = StringsBuilder(), np.zeros(len(titles), np.int32)
    texts.append("")

    def note(text: str) -> int:
        texts.append(text[:_LONGEST_TEXT])
        return len(texts) - 1

    properties = (
        (page_id, note(value.decode(errors="replace")) if name == b"wikibase-shortdesc" else 0)
        for page_id, name, value in read_rows(dumps.page_props, ("pp_page", "pp_propname", "pp_value"), progress)
        if name in (b"hiddencat", b"disambiguation", b"wikibase-shortdesc")
    )
    pages, notes = _join(properties, by_id, _same).T
    is_content[pages[notes == 0]] = False
    text_of[pages] = notes
    if dumps.abstract:
        abstracts = ((_title_key(_ARTICLE, title), note(text)) for title, text in _abstracts(dumps.abstract, progress))
        pages, notes = _join(abstracts, by_title, _same).T
        text_of[pages] = notes

    rows = read_rows(dumps.redirect, ("rd_from", "rd_namespace", "rd_title", "rd_interwiki", "rd_fragment"), progress)
    # A redirect to a section ("Dog paw" to "Dog#Paws") names something other than the page.
    whole_pages = ((id_, _title_key(space, title)) for id_, space, title, wiki, part in rows if not (wiki or part))
    redirects = _join(whole_pages, by_id, by_title)

    def content(lookup: _Lookup) -> Join:
        return lambda keys: np.where(is_content[found := lookup(keys)], found, -1)

    if dumps.linktarget:
        rows = read_rows(dumps.linktarget, ("lt_id", "lt_namespace", "lt_title"), progress)
        targets = ((id_, _title_key(space, title)) for id_, space, title in rows if space == _CATEGORY)
        target_ids, categories = _join(targets, _same, by_title).T
        links = read_rows(dumps.categorylinks, ("cl_from", "cl_target_id"), progress)
        memberships = _join(links, content(by_id), content(_Lookup(target_ids, categories)))
    else:
        rows = read_rows(dumps.categorylinks, ("cl_from", "cl_to"), progress)
        named_links = ((id_, _title_key(_CATEGORY, title)) for id_, title in rows)
        memberships = _join(named_links, content(by_id), content(by_title))
    return Tables(titles, page_ids, is_category, is_content, redirects, memberships, texts.build(), text_of)


def _read_pages(path: Path, progress: Progress) -> tuple[Strings, np.ndarray, np.ndarray, np.ndarray, _Lookup]:
    titles, ids, keys, categories, plain = StringsBuilder(), array("q"), array("q"), array("b"), array("b")
    columns = ("page_id", "page_namespace", "page_title", "page_is_redirect")
    for page_id, namespace, title, is_redirect in read_rows(path, columns, progress):
        if namespace in (_ARTICLE, _CATEGORY):
            titles.append(title.decode(errors="replace").replace("_", " "))
            ids.append(page_id)
            keys.append(_title_key(namespace, title))
            categories.append(namespace == _CATEGORY)
            plain.append(not is_redirect)
    if not any(plain):
        raise SourceError(f"{path} has no articles or categories.")
    return titles.build(), np.asarray(ids), np.array(categories, bool), np.array(plain, bool), _Lookup(np.asarray(keys))


def _title_key(namespace: int, title: bytes) -> int:
    """Titles are joined by a 64-bit hash: among 20 million, the chance of any collision is about 1 in 100,000."""
    return hash(b"%d:%s" % (namespace, title))


def _same(keys: np.ndarray) -> np.ndarray:
    return keys


def _join(pairs: Iterable[Sequence[int]], left: Join, right: Join) -> np.ndarray:
    """Maps both sides of each pair, a batch at a time, and keeps the pairs of which both were found. (pairs, 2)"""
    joined = array("i")
    pairs = iter(pairs)
    while batch := list(islice(pairs, _BATCH)):
        keys = np.array(batch, np.int64)
        found = np.stack([left(keys[:, 0]), right(keys[:, 1])], axis=1)
        joined.frombytes(found[(found >= 0).all(axis=1)].astype(np.int32).tobytes())
    return np.asarray(joined).reshape(-1, 2)


def _abstracts(path: Path, progress: Progress) -> Iterator[tuple[bytes, str]]:
    size = path.stat().st_size
    with open_dump(path) as (content, file):
        try:
            events = iterparse(content, ("start", "end"))
            _, feed = next(events)
            for number, doc in enumerate(
                element for event, element in events if (event, element.tag) == ("end", "doc")
            ):
                # The title reads "Wikipedia: Dog".
                title = doc.findtext("title", "").partition(": ")[2]
                if text := doc.findtext("abstract", "").strip():
                    yield title.replace(" ", "_").encode(), text
                feed.clear()
                if number % _BATCH == 0:
                    progress(path.name, file.tell(), size)
        except (ParseError, DefusedXmlException) as error:
            raise damaged(path, str(error)) from error
    progress(path.name, size, size)
