"""A user's list of names to add."""

import logging
from pathlib import Path

from semfeat_os.concepts.editing import own_concept
from semfeat_os.concepts.lexicon import Concept
from semfeat_os.errors import SourceError, TrainingError
from semfeat_os.sources.columns import as_tags, as_text
from semfeat_os.sources.tables import TABLE_SUFFIXES, read_complete_rows
from semfeat_os.sources.text import open_text

_THESAURUS = "%s has a `broader` column, which concepts cannot keep. `semfeat gist import %s` reads it as a thesaurus."


def read_word_list(path: Path) -> list[Concept]:
    """A table with `name` and optional `synonyms`, or text with one name a line and `#` comments."""
    if path.suffix.lower() in TABLE_SUFFIXES and path.suffix.lower() != ".txt":
        rows = list(read_complete_rows(path, ["name"], ["synonyms", "broader"]))
        if any(row.values.get("broader") for row in rows):
            logging.getLogger(__name__).warning(_THESAURUS, path, path)
        entries = [(row.line, as_text(row.values["name"]), as_tags(row.values.get("synonyms"))) for row in rows]
    else:
        with open_text(path) as file:
            lines = enumerate(map(str.strip, file), 1)
            entries = [(number, line, []) for number, line in lines if line and not line.startswith("#")]
    if not entries:
        raise SourceError(f"{path} lists no names.")
    concepts = []
    for number, name, synonyms in entries:
        try:
            concepts.append(own_concept(name, synonyms))
        except TrainingError as error:
            raise SourceError(f"{path}, line {number}: {error}") from None
    return concepts
