"""`semfeat describe`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import progress, safe, show, show_json
from semfeat_os.errors import UsageError

if TYPE_CHECKING:
    from semfeat_os.api.describing import DescribedSeed, Description

_CONCEPTS_SHOWN = 20
_PATHS_SHOWN = 12

app = group("")


@dataclass(frozen=True)
class AnyIndex(Target):
    index: Annotated[str, typer.Option(help="Use this index's model, concepts, gist and topics.")] = ""


@app.command()
@grouped
def describe(
    target: AnyIndex,
    image: Annotated[Path | None, typer.Argument(help="A picture file. Without one, give --caption or --tag.")] = None,
    tag: Annotated[list[str] | None, typer.Option("--tag", "--tags", help="A tag of the picture. Repeatable.")] = None,
    caption: Annotated[str, typer.Option(help="Its caption.")] = "",
    model: Annotated[str | None, typer.Option(help="best (the default), fast, or an open_clip name or folder.")] = None,
    knowledge: Annotated[str | None, typer.Option(help="wordnet (the default), or a name from `gist import`.")] = None,
    drawing: Annotated[Path | None, typer.Option("--show", help="Draw the labels' places into this PNG.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show one picture's concepts, gist and themes, or a text's. No server is needed, unless --index is given."""
    from semfeat_os import Describer, draw_places

    if target.index and (model or knowledge):
        raise UsageError(
            "An index has its own model and knowledge base. Leave out --index, or --model and --knowledge."
        )
    if not (image or tag or caption):
        raise UsageError("There is nothing to describe. Give a picture, --caption or --tag.")
    if drawing and not image:
        raise UsageError("--show draws on a picture. Give one, or leave it out.")
    if target.index:
        describer = Describer.from_index(target.open())
    else:
        describer = Describer.from_model(model or "best", progress, knowledge or "wordnet")
    description = describer.describe(image, tag or (), caption)
    if drawing and image:
        draw_places(image, description, drawing)
    if as_json:
        show_json(asdict(description))
    else:
        show("\n".join(safe(f"{heading:<10}{text}") for heading, text in _lines(description) if text))


def _lines(found: "Description") -> Iterator[tuple[str, str]]:
    for at, (name, confidence) in enumerate(found.labels.items()):
        yield "" if at else "labels:", f"{name:<24} {confidence:>4.0%}  {_where(found.places.get(name))}"
    yield "broader:", ", ".join(found.broader)
    yield "concepts:", ", ".join(f"{name} {weight}" for name, weight in islice(found.concepts.items(), _CONCEPTS_SHOWN))
    yield "seeds:", ", ".join(map(_seed, found.seeds))
    for at, path in enumerate(found.paths[:_PATHS_SHOWN]):
        yield "" if at else "paths:", " - ".join(path)
    if len(found.paths) > _PATHS_SHOWN:
        yield "", f"and {len(found.paths) - _PATHS_SHOWN} more"
    yield "gist:", _shares(found.gist)
    for at, theme in enumerate(found.theme_paths):
        yield "" if at else "themes:", f"{theme.name:<24} {theme.relevance:>4.0%}  {theme.path}"
    yield "topics:", ", ".join(found.topics)


def _where(place: list[int] | None) -> str:
    if place is None:
        return "whole picture"
    left, top, right, bottom = place
    row = ("top", "middle", "bottom")[min(2, (top + bottom) * 3 // 200)]
    column = ("left", "centre", "right")[min(2, (left + right) * 3 // 200)]
    return f"{f'{row} {column}'.replace('middle centre', 'centre'):<14} x {left}-{right}%, y {top}-{bottom}%"


def _shares(shares: dict[str, float]) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items())


def _seed(seed: "DescribedSeed") -> str:
    sources = [name for name, confidence in (("picture", seed.picture), ("text", seed.text)) if confidence]
    return f"{seed.name} [{'+'.join(sources)}]"
