"""Teaching an index its owner's subject headings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from semfeat_os.api.handle import Changes
from semfeat_os.errors import UsageError
from semfeat_os.gist.topics import INPUTS, TopicSet, topic_key
from semfeat_os.records import Summary
from semfeat_os.search.topics import sync_templates, template_id
from semfeat_os.store.index import change_topics, stored_topics

_TERMS_SHOWN = 8


@dataclass(frozen=True)
class TopicEntry:
    name: str
    examples: int
    terms: list[str]
    """The heaviest."""
    template: str
    """The id of its stored search template."""
    outdated: bool
    """Whether it was learned with another knowledge base than the index now uses."""


@dataclass(frozen=True)
class TopicChange:
    trained: list[str]
    removed: list[str]
    skipped: list[str]
    """Those with too few examples."""
    templates: bool
    """False where the cluster refuses stored scripts."""
    applied: Summary | None
    """None if assigning the records their topics was left for later."""


class Topics(Changes):
    """A topic can be searched as soon as it is stored, before the records are assigned theirs."""

    def entries(self) -> list[TopicEntry]:
        stored = self.index.stored(fresh=True)
        return [
            TopicEntry(
                name,
                topic.examples,
                topic.heaviest()[:_TERMS_SHOWN],
                template_id(stored.name, name),
                topic.knowledge not in (None, stored.settings.knowledge),
            )
            for name, topic in stored_topics(stored).topics.items()
        ]

    def train(self, labels: str | Path, inputs: str = "all") -> TopicChange:
        """Learns the topics in a table of `id` and `topic`. They replace any of the same names, and the rest stay."""
        from semfeat_os.training.topics.examples import examples_from_index, read_topic_labels
        from semfeat_os.training.topics.fitting import train_topics

        if inputs not in INPUTS:
            raise UsageError(f"A topic's inputs are one of {', '.join(INPUTS)}, not {inputs!r}.")
        found, stored = read_topic_labels(labels), self.index.stored(fresh=True)
        stored.require_one_setting()
        self.index.progress("Learning topics", 0, None)
        examples = examples_from_index(stored, found, inputs)
        learned = train_topics(list(found.members), examples, stored.settings.knowledge)
        replaced = set(map(topic_key, learned))

        def edit(old: TopicSet) -> TopicSet:
            return TopicSet({name: x for name, x in old.topics.items() if topic_key(name) not in replaced} | learned)

        return self._change(edit, list(learned), found.skipped)

    def remove(self, names: str | Sequence[str]) -> TopicChange:
        def edit(old: TopicSet) -> TopicSet:
            unwanted = set(map(old.find, [names] if isinstance(names, str) else names))
            return TopicSet({name: topic for name, topic in old.topics.items() if name not in unwanted})

        return self._change(edit, [], [])

    def _change(self, edit: Callable[[TopicSet], TopicSet], trained: list[str], skipped: list[str]) -> TopicChange:
        before = self.index.stored(fresh=True)
        change_topics(before, edit)
        after = self.index.stored(fresh=True)
        removed = sorted(stored_topics(before).topics.keys() - stored_topics(after).topics.keys())
        templates = sync_templates(after, [*trained, *removed])
        return TopicChange(trained, removed, skipped, templates, self._follow())
