"""Batches of queries, and TREC's run and judgement files."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from semfeat_os.errors import NotFoundError, PictureError, SourceError, UsageError
from semfeat_os.evaluation.metrics import Ranking
from semfeat_os.records import Progress, no_progress
from semfeat_os.search.hits import Results
from semfeat_os.search.query import Query
from semfeat_os.sources.columns import as_text
from semfeat_os.sources.tables import read_complete_rows
from semfeat_os.sources.text import open_text

_PARTS = ("text", "like", "image")


def read_queries(path: Path, base: Query) -> dict[str, Query]:
    """Rows of `id` with `text`, `like` or `image` (relative to the file), each as `base` for ranking only."""
    queries: dict[str, Query] = {}
    for row in read_complete_rows(path, ["id"], _PARTS):
        id_, (text, like, image) = as_text(row.values["id"]), (_listed(row.values.get(part)) for part in _PARTS)
        try:
            if id_ in queries or not (text or like or image):
                raise UsageError(f"the id {id_} is repeated." if id_ in queries else "it has no text, like or image.")
            images = [path.parent / name for name in image]
            queries[id_] = replace(base, text=" ".join(text), like=like, images=images, cutoff=False, details=False)
        except UsageError as error:
            raise SourceError(f"{path}, line {row.line}: {error}") from None
    return queries


def run_queries(
    search: Callable[[Query], Results], queries: Mapping[str, Query], progress: Progress = no_progress
) -> Iterator[tuple[str, Ranking]]:
    for done, (id_, query) in enumerate(queries.items(), 1):
        try:
            hits = search(query)
        except (NotFoundError, PictureError) as error:
            raise type(error)(f"Query {id_}: {error}") from error
        yield id_, [(hit.id, hit.score) for hit in hits]
        progress("Searching", done, len(queries))


def trec_lines(query: str, ranking: Ranking) -> list[str]:
    return [
        f"{_escaped(query)} Q0 {_escaped(id_)} {rank} {score} semfeat" for rank, (id_, score) in enumerate(ranking, 1)
    ]


def read_qrels(path: Path) -> dict[str, dict[str, int]]:
    qrels: dict[str, dict[str, int]] = {}
    with open_text(path) as file:
        lines = list(file)
    for number, line in enumerate(lines, 1):
        if line.strip():
            if not (parts := re.fullmatch(r"\s*(\S+)\s+\S+\s+(\S.*?)\s+(-?\d+)\s*", line)):
                raise SourceError(
                    f"{path}, line {number}: expected QUERY 0 RECORD GRADE, with a whole number as the grade."
                )
            qrels.setdefault(unquote(parts[1]), {})[unquote(parts[2])] = int(parts[3])
    return qrels


def _listed(value: object) -> list[str]:
    return [text for each in (value if isinstance(value, list) else [value]) if (text := as_text(each))]


def _escaped(id_: str) -> str:
    """The format has no quoting, so white space and `%` are percent-encoded."""
    return re.sub(r"[\s%]", lambda found: quote(found[0]), id_)
