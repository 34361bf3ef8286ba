"""`semfeat photos`."""

from dataclasses import asdict
from typing import Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import note, safe, show, show_json

app = group("")
photos = group("Correct a photo's labels, keep photos out, and find near-duplicates.")
app.add_typer(photos, name="photos")

Ids = Annotated[list[str], typer.Argument(help="Records' ids, or their files.")]


@photos.command()
@grouped
def label(
    photo: Annotated[str, typer.Argument(help="The record's id, or its file.")],
    target: Target,
    add: Annotated[list[str] | None, typer.Option(help="A concept that it shows. Repeatable.")] = None,
    remove: Annotated[list[str] | None, typer.Option(help="A concept that it does not show. Repeatable.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Forget its earlier corrections.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show one photo's labels, or correct them for good."""
    found = asdict(target.open().photos.label(photo, add or (), remove or (), reset))
    if as_json:
        show_json(found)
    else:
        show(
            "\n".join(
                safe(f"{name:<8} {', '.join(found[name])}") for name in ("labels", "added", "removed") if found[name]
            )
        )


@photos.command()
@grouped
def remove(ids: Ids, target: Target) -> None:
    """Delete photos' records, and keep later ingests from adding them again. No file is touched."""
    note(f"Removed {len(target.open().photos.remove(ids)):,}. `semfeat photos restore` lets them in again.")


@photos.command()
@grouped
def restore(ids: Ids, target: Target) -> None:
    """Let the next ingest add removed photos again."""
    note(f"Restored {len(target.open().photos.restore(ids)):,}. The next ingest of their sources adds them.")


@photos.command()
@grouped
def removed(target: Target, as_json: AsJson = False) -> None:
    """List the photos that are kept out."""
    ids = target.open().photos.removed()
    if as_json:
        show_json(ids)
    elif ids:
        show("\n".join(map(safe, ids)))


@photos.command()
@grouped
def duplicates(
    target: Target,
    similarity: Annotated[float | None, typer.Option(help="Below the default of 0.95, retakes count too.")] = None,
    as_json: AsJson = False,
) -> None:
    """Report groups of near-duplicates, the largest picture of each first. Nothing is changed."""
    groups = target.open().photos.duplicates(similarity)
    if as_json:
        show_json([[asdict(each) for each in group] for group in groups])
        return
    for found in groups:
        show("".join(f"{safe(each.id)}{f'  {each.width}x{each.height}' if each.width else ''}\n" for each in found))
    note(f"Groups: {len(groups):,}. Photos in them: {sum(map(len, groups)):,}.")
