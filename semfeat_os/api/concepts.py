"""An index's vocabulary: seeing it, and changing it without reading a picture again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from semfeat_os.api.handle import Changes
from semfeat_os.concepts.bank import Bank
from semfeat_os.concepts.builtin import builtin_bank, embed_names
from semfeat_os.concepts.editing import (
    Origin,
    check_names,
    origin,
    own_concept,
    own_part,
    with_concepts,
    without_concepts,
)
from semfeat_os.concepts.lexicon import Concept, plain
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.errors import NotFoundError, TrainingError, UsageError
from semfeat_os.records import Summary
from semfeat_os.search.filters import find_concept
from semfeat_os.settings import write_whole
from semfeat_os.store.superseded import forget_old_banks
from semfeat_os.training.options import TrainOptions

if TYPE_CHECKING:
    from semfeat_os.api.training import GroupSources
    from semfeat_os.training.concepts.trainer import Training


@dataclass(frozen=True)
class ConceptEntry:
    name: str
    origin: Origin
    synonyms: tuple[str, ...]


@dataclass(frozen=True)
class Change:
    added: list[str]
    removed: list[str]
    applied: Summary | None
    """None if bringing the records up to date was left for later."""


class Concepts(Changes):
    def entries(self, containing: str = "", own: bool = False) -> list[ConceptEntry]:
        """Those with `containing` in a name or synonym: the user's own first, then by name."""
        bank, wanted = self.index.stored(fresh=True).bank, plain(containing)
        found = [
            ConceptEntry(concept.name, origin(bank, at), concept.synonyms)
            for at, concept in enumerate(bank.lexicon)
            if not (own and origin(bank, at) == "built-in")
            and any(wanted in plain(word) for word in (concept.name, *concept.synonyms))
        ]
        return sorted(found, key=lambda entry: (entry.origin == "built-in", entry.name.casefold()))

    def add(self, names: str | Sequence[str | Concept], replace: bool = False, skip_existing: bool = False) -> Change:
        """Concepts that are known by their names alone. A built-in name that was removed comes back as it was."""
        listed = [names] if isinstance(names, str) else names
        if not listed or (replace and skip_existing):
            raise UsageError("Give a name to add, and at most one of --replace and --skip-existing.")
        distinct: dict[str, Concept] = {}
        for concept in (own_concept(each) if isinstance(each, str) else each for each in listed):
            distinct.setdefault(plain(concept.name), _as_built_in(concept))
        bank = self.index.stored(fresh=True).bank
        concepts = [each for each in distinct.values() if not skip_existing or bank.lexicon.find(each.name) is None]
        if not concepts:
            return Change([], [], None)
        spelled = [concept.name for concept in concepts]
        check_names(bank, spelled, replace)
        embeddings = embed_names(self.index.encoder(), spelled, self.index.progress)
        return self.include(Bank.from_texts(bank.model, bank.frame, concepts, embeddings), replace)

    def learn(self, sources: "GroupSources", options: TrainOptions | None = None) -> "Training":
        """Learns concepts for this index and leaves it as it is, so that they can be looked at before `include`."""
        from semfeat_os.api.training import TrainingRun

        index, stored = self.index, self.index.stored(fresh=True)
        stored.require_one_setting()
        run = TrainingRun(stored.bank, index.encoder, stored, index.models.threads, index.progress)
        return run.run(sources, options or TrainOptions(), self.on_failure)

    def train(self, sources: "GroupSources", options: TrainOptions | None = None) -> tuple["Training", Change]:
        """`learn`, then `include`."""
        options = options or TrainOptions()
        training = self.learn(sources, options)
        return training, self.include(training.concepts(), options.replace, options.alone)

    def report(self, training: "Training") -> str:
        """An HTML page with each group's coherence and contact sheets."""
        from semfeat_os.training.concepts.gathering import thumbnails_by_id
        from semfeat_os.training.concepts.report import report_html

        return report_html(training.outcomes, lambda ids: thumbnails_by_id(self.index.stored(), ids))

    def include(self, concepts: Bank | str | Path, replace: bool = False, alone: bool = False) -> Change:
        """Adds the concepts of a bank or bank file. With `alone`, the built-in ones leave."""
        new = concepts if isinstance(concepts, Bank) else Bank.from_file(Path(concepts))
        return self._change(lambda bank: with_concepts(own_part(bank) if alone else bank, new, replace), new)

    def export(self, path: str | Path) -> list[str]:
        """Writes the added and learned concepts as a bank file, and gives their names."""
        own = own_part(self.index.stored(fresh=True).bank)
        if not len(own):
            raise NotFoundError(f"{self.index.name!r} has only built-in concepts, so there is nothing to export.")
        write_whole(Path(path), own.encoded)
        return own.lexicon.names

    def remove(self, names: str | Sequence[str] = (), built_in: bool = False) -> Change:
        """With `built_in`, all the built-in concepts go as well."""
        listed = [names] if isinstance(names, str) else names
        if not (listed or built_in):
            raise UsageError("Name a concept to remove, or pass --built-in.")

        def edit(bank: Bank) -> Bank:
            rest = without_concepts(bank, {bank.lexicon.names[find_concept(bank.lexicon, name)] for name in listed})
            return own_part(rest) if built_in else rest

        return self._change(edit)

    def reset(self) -> Change:
        """Back to the built-in concepts and no others."""
        built_in = builtin_bank(self.index.encoder(), self.index.progress)
        return self._change(lambda bank: built_in)

    def _change(self, edit: Callable[[Bank], Bank], new: Bank | None = None) -> Change:
        before: list[str] = []

        def checked(bank: Bank) -> Bank:
            before[:] = bank.lexicon.names
            if not len(edited := edit(bank)):
                raise TrainingError("That would leave the index with no concept. Add or train some first.")
            return edited

        forget_old_banks(changed := self.index.stored(fresh=True).change_bank(checked))
        after = changed.bank.lexicon
        added = new.lexicon.names if new else sorted(set(after.names).difference(before))
        removed = [name for name in before if name not in after.positions]
        return Change(added, removed, self._follow())


def _as_built_in(concept: Concept) -> Concept:
    vocabulary = shipped_bank("fast").lexicon
    at = vocabulary.positions.get(concept.name)
    return concept if at is None or concept.synonyms else vocabulary[at]
