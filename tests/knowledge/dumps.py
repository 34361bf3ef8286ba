"""Writes Wikipedia dumps as Wikimedia does, for tests and benchmarks."""

import gzip
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.sax.saxutils import escape

ARTICLE, TALK, CATEGORY = 0, 1, 14
_ESCAPES = {b"\\": b"\\\\", b"'": b"\\'", b'"': b'\\"', b"\n": b"\\n", b"\r": b"\\r", b"\0": b"\\0", b"\x1a": b"\\Z"}


@dataclass(frozen=True)
class Page:
    title: str
    categories: tuple[str, ...] = ()
    namespace: int = ARTICLE
    redirect: str | None = None
    """The title of an article, with any "#section"."""
    properties: tuple[tuple[str, str], ...] = ()
    abstract: str = ""


def sql_value(value) -> bytes:
    if isinstance(value, str):
        value = value.encode()
    if not isinstance(value, bytes):
        return b"NULL" if value is None else repr(value).encode()
    for plain, escaped in _ESCAPES.items():
        value = value.replace(plain, escaped)
    return b"'%s'" % value


def write_table(path: Path, table: str, columns: list[str], rows: Iterable, *, row_per_line=False, batch=2000) -> Path:
    gap = b"\n" if row_per_line else b""
    rows = iter(rows)
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(f"-- MariaDB dump\nDROP TABLE IF EXISTS `{table}`;\nCREATE TABLE `{table}` (\n".encode())
        file.write("".join(f"  `{column}` varbinary(255) NOT NULL DEFAULT '',\n" for column in columns).encode())
        file.write(f"  PRIMARY KEY (`{columns[0]}`)\n) ENGINE=InnoDB DEFAULT CHARSET=binary;\n".encode())
        while some := [b"(%s)" % b",".join(map(sql_value, row)) for row in islice(rows, batch)]:
            file.write(b"INSERT INTO `%s` VALUES%s%s;\n" % (table.encode(), gap or b" ", (b"," + gap).join(some)))
        file.write(b"/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;\n\n-- Dump completed on 2026-01-01 13:22:16\n")
    return path


def write_dumps(folder: Path, pages: Iterable[Page], *, old_schema=False, abstracts=True) -> Path:
    """The older schema names a link's category in `cl_to`, and has no `linktarget`."""
    folder.mkdir(parents=True, exist_ok=True)
    numbered = [(3 * number + 1, page) for number, page in enumerate(pages)]

    def table(name: str, columns: str, rows: Iterable) -> None:
        path = folder / f"testwiki-20260101-{name}.sql.gz"
        write_table(path, name, columns.split(), rows, row_per_line=not old_schema)

    table(
        "page",
        "page_id page_namespace page_title page_is_redirect page_is_new page_random page_touched page_len page_lang",
        (
            (id_, page.namespace, _key(page.title), int(bool(page.redirect)), 0, 1 / id_, "20260101000000", 900, None)
            for id_, page in numbered
        ),
    )
    table(
        "redirect",
        "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
        (
            (id_, ARTICLE, _key(page.redirect.partition("#")[0]), "", page.redirect.partition("#")[2])
            for id_, page in numbered
            if page.redirect
        ),
    )
    properties = ((id_, *pair, None) for id_, page in numbered for pair in page.properties)
    table("page_props", "pp_page pp_propname pp_value pp_sortkey", properties)

    links = (
        (id_, _key(category), b"\xff\x04'(" + page.title.upper().encode(), "subcat" if page.namespace else "page")
        for id_, page in numbered
        for category in page.categories
    )
    if old_schema:
        table("categorylinks", "cl_from cl_to cl_sortkey cl_type", links)
    else:
        targets: dict[str, int] = {}
        rows = ((id_, key, kind, targets.setdefault(title, 2 * len(targets) + 2)) for id_, title, key, kind in links)
        table("categorylinks", "cl_from cl_sortkey cl_type cl_target_id", rows)
        # Links to an article of the same title share the table, and must not be taken for the category.
        both = (row for title, id_ in targets.items() for row in ((id_ - 1, ARTICLE, title), (id_, CATEGORY, title)))
        table("linktarget", "lt_id lt_namespace lt_title", both)

    if abstracts:
        with gzip.open(folder / "testwiki-20260101-abstract.xml.gz", "wt", encoding="utf-8", compresslevel=1) as file:
            file.write("<feed>\n")
            for page in (page for _, page in numbered if page.abstract):
                file.write(f"<doc>\n<title>Wikipedia: {escape(page.title)}</title>\n")
                file.write(f"<abstract>{escape(page.abstract)}</abstract>\n<links></links>\n</doc>\n")
            file.write("</feed>\n")
    return folder


def wikispeedia_pages(shared_data: Path) -> list[Page]:
    """The real articles, with a category for each step of their subject paths ("subject.Science.Biology.Birds")."""
    articles: dict[str, list[str]] = {}
    parents: dict[str, dict[str, None]] = {"subject": {}}
    for line in (shared_data / "wikipedia" / "wikispeedia-categories.tsv").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            title, subject = unquote(line).replace("_", " ").split("\t")
            steps = subject.split(".")
            articles.setdefault(title, []).append(steps[-1])
            for parent, child in pairwise(steps):
                if parent != child:
                    parents.setdefault(child, {})[parent] = None
    return [
        *(Page(title, tuple(of), abstract=f"{title} is in {' and '.join(of)}.") for title, of in articles.items()),
        *(Page(title, tuple(of), CATEGORY) for title, of in parents.items()),
    ]


def synthetic_pages(count: int, seed: int = 0) -> Iterator[Page]:
    """A tenth are categories, 35% articles and 55% redirects. A few categories are huge, and some are hidden."""
    rng = random.Random(seed)
    categories, articles = count // 10, count * 35 // 100

    def some_categories(below: int, number: int) -> tuple[str, ...]:
        return tuple({f"Things of sort {int(below * rng.random() ** 3)}": None for _ in range(number)})

    for number in range(categories):
        hidden = (("hiddencat", ""),) if number % 50 == 1 else ()
        yield Page(f"Things of sort {number}", some_categories(number, 2), CATEGORY, properties=hidden)
    for number in range(articles):
        text = f"Sample article {number} is a page with an abstract of ordinary length, written for a benchmark."
        yield Page(f"Sample article {number}", some_categories(categories, 6), abstract=text)
    for number in range(count - categories - articles):
        yield Page(f"Another name {number}", redirect=f"Sample article {int(articles * rng.random() ** 2)}")


def _key(title: str) -> str:
    return title.replace(" ", "_")
