"""Choosing an index's knowledge base and thesaurus, and training its gist ranker."""

from dataclasses import dataclass, replace
from pathlib import Path

from semfeat_os.annotation.annotator import Annotator, Seen
from semfeat_os.api.handle import Changes
from semfeat_os.errors import TrainingError
from semfeat_os.knowledge.store import WORDNET, open_knowledge, resolve_knowledge
from semfeat_os.records import Summary
from semfeat_os.runs.models import annotator_for
from semfeat_os.store.index import store
from semfeat_os.store.thesaurus import stored_thesaurus
from semfeat_os.themes.store import BUILTIN, is_thesaurus, open_thesaurus, with_embeddings
from semfeat_os.themes.thesaurus import Thesaurus
from semfeat_os.training.ranker.ascent import Judged, Lists, train_ranker
from semfeat_os.training.ranker.labels import judged_by_grades, read_graded
from semfeat_os.training.records import read_seen

LEAST_RECORDS = 8
_HELD_OUT_EVERY = 4


@dataclass(frozen=True)
class RankerTraining:
    records: int
    unmatched: int
    """The labels that name no concept of their record's graph, and so teach nothing."""
    map_before: float
    map_after: float
    """On a quarter of the records, for a ranker that was trained on the rest."""
    applied: Summary | None


class Gist(Changes):
    def use(self, knowledge: str | None) -> Summary | None:
        """Takes gist from "wordnet", from what `import_knowledge` named, or with None turns it off.

        What `import_thesaurus` named, or "themes" for the built-in one, changes the thesaurus above it instead.
        """
        if knowledge and is_thesaurus(knowledge):
            return self._use_thesaurus(knowledge)
        name = resolve_knowledge(knowledge) if knowledge else None
        if name:
            open_knowledge(name)
        self.index.stored(fresh=True).change(lambda latest: replace(latest.settings, knowledge=name))
        return self._follow()

    def thesaurus(self) -> Thesaurus:
        """The one that the index's themes come from."""
        return stored_thesaurus(self.index.stored(fresh=True))

    def _use_thesaurus(self, name: str) -> Summary | None:
        stored, identity = self.index.stored(fresh=True), None
        stored.require_one_setting()
        if name != BUILTIN:
            thesaurus = with_embeddings(open_thesaurus(name), self.index.encoder(), self.index.progress)
            identity = store(stored, thesaurus.to_bytes())
        stored.change(
            lambda latest: replace(latest.settings, thesaurus=identity, knowledge=latest.settings.knowledge or WORDNET)
        )
        return self._follow()

    def train(self, labels: str | Path) -> RankerTraining:
        """Replaces the ranker by one learned from a table of `id`, `concept` and `grade`."""
        grades, stored = read_graded(labels), self.index.stored(fresh=True)
        annotator = annotator_for(stored)
        judged, unmatched = _judged(annotator, grades, read_seen(stored, list(grades)))
        useful = [each for each in judged if len(set(each.grades)) > 1]
        if len(useful) < LEAST_RECORDS:
            raise TrainingError(
                f"Only {len(useful)} records in {labels} have a graded concept that is in their gist, and "
                f"{LEAST_RECORDS} are needed. `semfeat describe` shows a picture's gist."
            )
        held_out = Lists(useful[::_HELD_OUT_EVERY])
        trial = train_ranker([each for at, each in enumerate(useful) if at % _HELD_OUT_EVERY])
        identity = store(stored, train_ranker(judged).to_bytes())
        stored.change(lambda latest: replace(latest.settings, ranker=identity))
        before, after = held_out.measure(annotator.ranker), held_out.measure(trial)
        return RankerTraining(len(judged), unmatched, before, after, self._follow())

    def reset(self) -> Summary | None:
        """Back to the shipped ranker."""
        self.index.stored(fresh=True).change(lambda latest: replace(latest.settings, ranker=None))
        return self._follow()


def _judged(
    annotator: Annotator, grades: dict[str, dict[str, float]], seen: dict[str, Seen]
) -> tuple[list[Judged], int]:
    if not annotator.finder:
        raise TrainingError("This index has no gist. Turn it on with `semfeat gist use wordnet`.")
    base = annotator.finder.anchors.base
    readings = annotator.read(list(seen.values()))
    pairs = [
        judged_by_grades(base, x.candidates, grades[id_]) for id_, x in zip(seen, readings, strict=True) if x.candidates
    ]
    return [judged for judged, _ in pairs], sum(unmatched for _, unmatched in pairs)
