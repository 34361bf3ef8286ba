"""One picture's concepts, gist and topics, without writing anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from semfeat_os.annotation.annotator import Annotator, Reading, Seen, texts_of
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.api.index import PictureIndex
from semfeat_os.arrays import unit
from semfeat_os.concepts.builtin import builtin_bank
from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.encoders.checkpoints import DEFAULT_MODEL
from semfeat_os.encoders.encoder import Encoder
from semfeat_os.errors import UsageError
from semfeat_os.knowledge.store import WORDNET, resolve_knowledge
from semfeat_os.pictures.decode import open_example
from semfeat_os.pictures.marking import SIDE, marked
from semfeat_os.pictures.metadata import read_metadata
from semfeat_os.records import Progress, no_progress
from semfeat_os.runs.models import Models, annotator_for
from semfeat_os.settings import drafted
from semfeat_os.themes.ranking import Subject
from semfeat_os.themes.store import BUILTIN, is_thesaurus, open_thesaurus, with_embeddings
from semfeat_os.themes.terms import Theme

HIDDEN = "..."
"""Stands on a path for a node that may not be shown."""


@dataclass(frozen=True)
class DescribedSeed:
    name: str
    picture: float
    """The picture's confidence in it, in 0..1."""
    text: float
    cluster: int


@dataclass(frozen=True)
class Description:
    labels: dict[str, float]
    """The keywords for display, each with its confidence in 0..1."""
    places: dict[str, list[int]]
    """Where they are: left, top, right and bottom, in percent. One without a place is of the whole picture."""
    broader: list[str]
    """The further labels that filters know, such as "animal"."""
    regions: dict[str, int]
    """What `semfeat.regions` would hold."""
    concepts: dict[str, int]
    """The Semfeat vector: what `semfeat.visual` would hold."""
    seeds: list[DescribedSeed]
    paths: list[list[str]]
    """The shortest ones between seeds."""
    gist: dict[str, float]
    """The ranked gist concepts, each with the chance that it is relevant."""
    topics: dict[str, float]
    """The index's topics that the picture has, each with its margin."""
    themes: dict[str, float] = field(default_factory=dict)
    """What it is about, each with its relevance in 0..1, the best first."""
    theme_paths: list[Theme] = field(default_factory=list)


class Describer:
    def __init__(self, encoder: Encoder, annotator: Annotator) -> None:
        self._encoder = encoder
        self._annotator = annotator

    @classmethod
    def from_model(
        cls, model: str = DEFAULT_MODEL, progress: Progress = no_progress, knowledge: str = WORDNET
    ) -> "Describer":
        """With the built-in concepts, and no server. `knowledge` may name a thesaurus, which then lies over WordNet."""
        thesaurus = open_thesaurus(knowledge) if is_thesaurus(knowledge) and knowledge != BUILTIN else None
        knowledge = WORDNET if is_thesaurus(knowledge) else resolve_knowledge(knowledge)
        encoder = Models(progress=progress).named(model)
        bank, thesaurus = builtin_bank(encoder, progress), thesaurus and with_embeddings(thesaurus, encoder, progress)
        settings = IndexSettings(encoder.checkpoint.name, bank.model, bank.identity, knowledge=knowledge)
        return cls(encoder, Annotator(bank, settings, thesaurus=thesaurus))

    @classmethod
    def from_index(cls, index: PictureIndex) -> "Describer":
        """With the index's own model, concepts, knowledge base, ranker and topics."""
        return cls(index.encoder(), annotator_for(index.stored()))

    def describe(
        self, picture: bytes | str | Path | None = None, tags: Sequence[str] = (), caption: str = ""
    ) -> Description:
        """As in an ingest, the picture's own keywords, title and caption count, unless others are given."""
        given = {"tags": tags if isinstance(tags, str) else list(tags), "caption": caption}
        if picture is None:
            return self._described(self._read_text(texts_of(given, list(given)), caption))
        data, image = open_example(picture, self._encoder.framing.side)
        embedded, window = self._encoder.encode_image(image), self._encoder.framing.window(image.size)
        whole, patches = embedded.whole, embedded.patches
        regions = None if patches is None else self._annotator.spotter.spot(whole, patches, window)
        fields = read_metadata(data, gps=False) | {name: value for name, value in given.items() if value}
        texts = texts_of(fields, ["tags", "title", "caption"])
        (reading,) = self._annotator.read([Seen(whole, texts, regions=regions)])
        return self._described(reading)

    def _read_text(self, texts: Sequence[str], caption: str) -> Reading:
        """The text's own embedding takes the picture's place in finding themes."""
        if not texts:
            raise UsageError("There is nothing to describe. Give a picture, a caption or a tag.")
        annotator, unseen = self._annotator, Semfeat({}, {}, {}, 0.0, hides_primates=False)
        if not (annotator.finder and annotator.theme_finder):
            raise UsageError("This index has no gist. Turn it on with `semfeat gist use wordnet`, or give a picture.")
        embedding = self._encoder.encode_texts([caption.strip() or ", ".join(texts)])[0]
        candidates = annotator.finder.candidates(unseen, texts)
        meaning = unit(annotator.extractor.bank.frame.place_texts(embedding))
        themes = annotator.theme_finder.find(Subject(None, unseen, texts, candidates.graph.seeds, meaning))
        return Reading(embedding, unseen, candidates, candidates.ranked(annotator.ranker), {}, themes)

    def _described(self, reading: Reading) -> Description:
        semfeat = reading.semfeat
        labels = dict(islice(semfeat.labels.items(), semfeat.shown))
        places = {name: semfeat.places[name] for name in labels if name in semfeat.places}
        seen = labels, places, list(semfeat.labels)[len(labels) :], semfeat.regions, semfeat.terms
        themes = {theme.name: theme.relevance for theme in reading.themes}, reading.themes
        return Description(*seen, *self._graph(reading), reading.gist.relevance, reading.topics, *themes)

    def _graph(self, reading: Reading) -> tuple[list[DescribedSeed], list[list[str]]]:
        finder, candidates = self._annotator.finder, reading.candidates
        if not (finder and candidates):
            return [], []

        def name(node: int) -> str:
            return finder.anchors.shown(node, reading.semfeat.hides_primates) or HIDDEN

        graph = candidates.graph
        seeds = [
            DescribedSeed(name(seed.node), round(seed.picture, 3), seed.text, cluster)
            for seed, cluster in zip(graph.seeds, graph.clusters, strict=True)
        ]
        return seeds, [list(map(name, path)) for path in graph.paths]


def draw_places(picture: bytes | str | Path, description: Description, file: str | Path) -> None:
    """Writes the picture as a PNG, with a named box at each label's place."""
    if Path(file).suffix.lower() != ".png":
        raise UsageError(f"The drawing is a PNG, so its name must end in .png, and {file} does not.")
    if not isinstance(picture, bytes) and Path(file).exists() and Path(file).samefile(picture):
        raise UsageError(f"{file} is the picture itself. Name another file for the drawing.")
    with drafted(Path(file)) as draft:
        marked(open_example(picture, SIDE)[1], description.places).save(draft)
