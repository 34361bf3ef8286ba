"""Reads a user's thesaurus: SKOS, a table, or an indented keyword list as Lightroom exports it."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from semfeat_os.errors import SourceError
from semfeat_os.sources.tables import TABLE_SUFFIXES, read_complete_rows
from semfeat_os.sources.text import open_text
from semfeat_os.themes.thesaurus import Term, Thesaurus

MOST_TERMS = 50_000
"""Every record is compared with every term."""
_LONGEST_NAME = 200
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
# JSON-LD is left out, since reading it can fetch a context from the network.
_RDF = {".rdf": "xml", ".xml": "xml", ".owl": "xml", ".skos": "xml", ".ttl": "turtle", ".nt": "nt"}
_COLUMNS = ("id", "broader", "synonyms", "definition")
_log = logging.getLogger(__name__)


def read_thesaurus(path: Path) -> Thesaurus:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise SourceError(f"There is no file or folder {path}.")
    if suffix in _RDF:
        terms = _skos_terms(path, _RDF[suffix])
    elif suffix == ".txt" and not _has_header(path):
        terms = _listed_terms(path)
    elif suffix in TABLE_SUFFIXES:
        terms = _table_terms(path)
    else:
        raise SourceError(
            f"{path} is not a thesaurus that can be read. Save it as SKOS (.rdf, .ttl, .nt), as a table (.csv, .tsv, "
            ".jsonl, .parquet) or as an indented list (.txt). For Wikipedia, name the folder of its dumps."
        )
    return Thesaurus(_checked(terms, path))


def _checked(terms: list[Term], path: Path) -> list[Term]:
    if not 0 < len(terms) <= MOST_TERMS:
        raise SourceError(f"{path} has {len(terms):,} terms, and a thesaurus needs from 1 to {MOST_TERMS:,}.")
    for term in terms:
        if len(term.name) > _LONGEST_NAME or _UNPRINTABLE.search("".join([term.name, *term.synonyms])):
            raise SourceError(f"{path}: {term.name[:60]!r} must be printable, and at most {_LONGEST_NAME} characters.")
    try:
        TopologicalSorter({term.id: term.broader for term in terms}).prepare()
    except CycleError as error:
        names = {term.id: term.name for term in terms}
        circle = " > ".join(names[id_] for id_ in error.args[1])
        raise SourceError(f"{path} makes a term broader than itself: {circle}.") from None
    return terms


def _skos_terms(path: Path, syntax: str) -> list[Term]:
    from rdflib import OWL, RDF, SKOS, Graph, Namespace

    try:
        graph = Graph().parse(data=path.read_bytes(), format=syntax, publicID="urn:thesaurus:")
    except Exception as error:  # Each of rdflib's parsers raises errors of its own.
        raise SourceError(f"{path} cannot be read as SKOS: {_tidy(error)[:200]}") from error
    extended = Namespace("http://www.w3.org/2008/05/skos-xl#")

    def labels(node: Any, kind: str) -> list[str]:
        forms = (
            form for label in graph.objects(node, extended[kind]) for form in graph.objects(label, extended.literalForm)
        )
        return _in_one_language([*graph.objects(node, SKOS[kind]), *forms])

    named = {*graph.subjects(SKOS.prefLabel), *graph.subjects(extended.prefLabel)}
    others = {node for kind in (SKOS.ConceptScheme, SKOS.Collection) for node in graph.subjects(RDF.type, kind)}
    retired = {node for node, value in graph.subject_objects(OWL.deprecated) if str(value) in ("true", "1")}
    concepts = {node for node in named - others - retired if labels(node, "prefLabel")}
    if nameless := set(graph.subjects(RDF.type, SKOS.Concept)) - concepts - retired:
        _log.warning("%s has %d concepts with no prefLabel, which are left out.", path, len(nameless))
    return [
        Term(
            str(node),
            labels(node, "prefLabel")[0],
            tuple(
                sorted(map(str, {*graph.objects(node, SKOS.broader), *graph.subjects(SKOS.narrower, node)} & concepts))
            ),
            (*labels(node, "altLabel"), *labels(node, "hiddenLabel")),
            " ".join(
                _in_one_language([*graph.objects(node, SKOS.definition)] or [*graph.objects(node, SKOS.scopeNote)])[:1]
            ),
        )
        for node in sorted(concepts, key=str)
    ]


def _in_one_language(literals: Sequence[Any]) -> list[str]:
    """English if there is any, then what has no language, and then the first language in the alphabet."""
    languages = [(getattr(each, "language", None) or "").lower().partition("-")[0] for each in literals]
    best = min(languages, key=lambda language: (language != "en", language), default="")
    return sorted({_tidy(each) for each, language in zip(literals, languages, strict=True) if language == best} - {""})


def _table_terms(path: Path) -> list[Term]:
    """Rows with one id, or with one name and no id, are one term. A broader term needs no row of its own."""
    terms: dict[str, Term] = {}
    for row in read_complete_rows(path, ["name"], _COLUMNS):
        values, name = row.values, _tidy(row.values["name"])
        id_ = _tidy(values.get("id", ""))
        if not name:
            raise SourceError(f"{path}, line {row.line}: no name.")
        known = terms.get(id_ or name.casefold(), Term(id_ or name, name))
        if known.name.casefold() != name.casefold():
            raise SourceError(f"{path}, line {row.line}: {known.name!r} already has the id {id_!r}.")
        terms[id_ or name.casefold()] = replace(
            known,
            broader=(*known.broader, *_items(values.get("broader", ""), "[|;]")),
            synonyms=tuple(dict.fromkeys([*known.synonyms, *_items(values.get("synonyms", ""), "[|;,]")])),
            definition=known.definition or _tidy(values.get("definition", "")),
        )
    return list(_with_broader_ids(list(terms.values()), path))


def _with_broader_ids(terms: list[Term], path: Path) -> Iterator[Term]:
    ids = {term.id for term in terms}
    named: dict[str, list[str]] = {}
    for term in terms:
        named.setdefault(term.name.casefold(), []).append(term.id)
    for term in terms:
        broader = []
        for name in term.broader:
            if name not in ids and name.casefold() not in named:
                named[name.casefold()] = [name]
                yield Term(name, name)
            found = [name] if name in ids else named[name.casefold()]
            if len(found) > 1:
                raise SourceError(
                    f"{path}: several terms are called {name!r}. Give an id as the broader of {term.name!r}."
                )
            broader += found
        yield replace(term, broader=tuple(dict.fromkeys(broader)))


def _has_header(path: Path) -> bool:
    with open_text(path) as file:
        cells = [cell.strip('" ') for cell in re.split("[\t,;]", file.readline().strip().lower())]
    return "name" in cells and len(cells) > 1


def _listed_terms(path: Path) -> list[Term]:
    """`{braces}` hold a synonym of the keyword above, and `[brackets]` a heading. A term's id is its path."""
    terms: dict[str, Term] = {}
    above: list[tuple[int, str]] = []
    with open_text(path) as file:
        for number, line in enumerate(file, start=1):
            text, indent = _tidy(line), len(line.expandtabs()) - len(line.expandtabs().lstrip())
            if text.startswith("{") and text.endswith("}"):
                if not above:
                    raise SourceError(f"{path}, line {number}: the synonym {text} has no keyword above it.")
                id_ = next((id_ for depth, id_ in reversed(above) if depth < indent), above[-1][1])
                terms[id_] = replace(terms[id_], synonyms=(*terms[id_].synonyms, text[1:-1].strip()))
            elif name := text[1:-1].strip() if text.startswith("[") and text.endswith("]") else text:
                above = [each for each in above if each[0] < indent]
                broader = tuple(id_ for _, id_ in above[-1:])
                id_ = "|".join([*broader, name])
                terms.setdefault(id_, Term(id_, name, broader))
                above.append((indent, id_))
    return list(terms.values())


def _items(cell: object, separators: str) -> list[str]:
    return list(filter(None, map(_tidy, cell if isinstance(cell, list) else re.split(separators, _tidy(cell)))))


def _tidy(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())
