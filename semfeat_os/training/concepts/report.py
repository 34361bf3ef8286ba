"""One self-contained HTML page about a training run: each group's coherence and contact sheets."""

from collections.abc import Callable, Mapping, Sequence
from html import escape

from semfeat_os.training.concepts.groups import Photo, top_tags
from semfeat_os.training.concepts.trainer import GroupResult

_ALL_THUMBNAILS = 3000
_FEWEST, _MOST = 4, 300
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>Trained concepts</title>
<style>
body { font: 15px system-ui, sans-serif; margin: 2em; color: #222; background: #fff }
td, th { padding: .2em 1.5em .2em 0; text-align: left }
h2 { margin: 2em 0 .2em } h3 { margin: .8em 0 .3em; font-size: 1em }
.sheet { display: flex; flex-wrap: wrap; gap: 4px }
.sheet > * { width: 104px; height: 104px; object-fit: cover; overflow: hidden; overflow-wrap: anywhere;
  background: #eee; font-size: 11px }
</style>
<h1>Trained concepts</h1>
<p>Coherence is how often a held-out photo of the group outscores another photo: 0.5 is chance, and 1 is perfect.
Photos run from the most typical to the least.</p>
"""


def report_html(outcomes: Sequence[GroupResult], look_up: Callable[[list[str]], Mapping[str, str]]) -> str:
    """`look_up` gives the thumbnails of the photos that came from an index."""
    count = min(max(_ALL_THUMBNAILS // (2 * len(outcomes)), _FEWEST), _MOST)
    shown = [(_spread(each.kept, count), _spread(each.dropped, count)) for each in outcomes]
    stored = look_up(sorted({photo.id for kept, dropped in shown for photo in kept + dropped if not photo.picture}))
    parts = [_HEAD, "<table><tr><th>Group<th>Result<th>Coherence<th>Kept<th>Dropped<th>Top tags<th>Merged with"]
    parts += [*(_row(number, outcome) for number, outcome in enumerate(outcomes)), "</table>"]
    for number, (outcome, (kept, dropped)) in enumerate(zip(outcomes, shown, strict=True)):
        parts.append(f'<h2 id="group-{number}">{escape(outcome.group.name)}</h2>')
        parts.append(f"<p>{outcome.verdict.capitalize()}. Coherence: {_figure(outcome)}.</p>")
        parts += [
            _sheet("Kept", kept, len(outcome.kept), stored),
            _sheet("Dropped", dropped, len(outcome.dropped), stored),
        ]
    return "\n".join(parts)


def _spread(photos: Sequence[Photo], count: int) -> list[Photo]:
    """Evenly from the first to the last, so that the doubtful end is seen too."""
    if len(photos) <= count:
        return list(photos)
    return [photos[step * (len(photos) - 1) // (count - 1)] for step in range(count)]


def _figure(outcome: GroupResult) -> str:
    return "none" if outcome.coherence is None else f"{outcome.coherence:.2f}"


def _row(number: int, outcome: GroupResult) -> str:
    group = outcome.group
    cells = [outcome.verdict, _figure(outcome), len(outcome.kept), len(outcome.dropped)]
    cells += [", ".join(top_tags(group)), ", ".join(group.merged)]
    link = f'<a href="#group-{number}">{escape(group.name)}</a>'
    return f"<tr><td>{link}" + "".join(f"<td>{escape(str(cell))}" for cell in cells)


def _sheet(title: str, photos: list[Photo], total: int, stored: Mapping[str, str]) -> str:
    if not photos:
        return ""
    tiles = "".join(_tile(photo, photo.thumbnail or stored.get(photo.id, "")) for photo in photos)
    part = f", of which {len(photos):,} are shown" if len(photos) < total else ""
    return f'<h3>{title}: {total:,}{part}</h3><div class="sheet">{tiles}</div>'


def _tile(photo: Photo, thumbnail: str) -> str:
    place = photo.picture.location if photo.picture else photo.id
    label = escape(f"{place} by {photo.uploader}" if photo.uploader else place)
    if thumbnail.startswith("data:image/"):
        return f'<img src="{escape(thumbnail)}" alt="{label}" title="{label}">'
    return f"<span>{label}</span>"
