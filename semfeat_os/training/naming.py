"""A group's name from its tags (Ginsca and others, 2015, section 3.1)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from semfeat_os.concepts.editing import concept_name
from semfeat_os.concepts.lexicon import plain
from semfeat_os.knowledge.safety import is_clean_name
from semfeat_os.training.groups import Group

_TAGS = 3
_LONGEST_TAG = 30


def top_tags(group: Group) -> list[str]:
    """The three tags that most uploaders use. Counting photos would let one bulk upload name the group."""
    uses = zip(group.uploaders().tolist(), group.photos, strict=True)
    users = Counter(tag for _, tag in {(uploader, tag.casefold()) for uploader, photo in uses for tag in photo.tags})
    found: list[str] = []
    for tag in sorted(users, key=lambda tag: (-users[tag], tag)):
        # Strangers wrote them, so the rules for the built-in names apply. "geo:lat=1" is meant for machines.
        if len(found) < _TAGS and plain(tag) and len(tag) <= _LONGEST_TAG and "=" not in tag and is_clean_name(tag):
            found.append(tag)
    return found


def named(groups: Sequence[Group], by_tags: bool, prefix: str) -> list[Group]:
    """The groups under the names that their concepts will have."""
    repeats: Counter[str] = Counter()
    result = []
    for group in groups:
        name = group.name
        if (by_tags or group.unnamed) and (tags := " ".join(top_tags(group))):
            repeats[plain(tags)] += 1
            name = tags if repeats[plain(tags)] == 1 else f"{tags} {repeats[plain(tags)]}"
        result.append(replace(group, name=concept_name(f"{prefix} {name}".strip()), unnamed=False))
    return result
