"""`semfeat enrich`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.output import note, safe, show_json
from semfeat_os.cli.writing import Computing, Fetching, finish, follow, report_failure, resumable
from semfeat_os.errors import UsageError

if TYPE_CHECKING:
    from semfeat_os import EnrichOptions, PictureIndex

app = group("")


@dataclass(frozen=True)
class Fields:
    image_field: Annotated[str | None, typer.Option(help="The field with each record's paths or URLs.")] = None
    image_root: Annotated[Path | None, typer.Option(help="The only folder that files are read from.")] = None
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A host that URLs may reach at a private or loopback address. Repeatable.")
    ] = None
    text_field: Annotated[list[str] | None, typer.Option(help="A field that describes the picture. Repeatable.")] = None
    keywords: Annotated[
        bool, typer.Option("--keywords", help="Add fields for facets and Dashboards. They join all-field queries.")
    ] = False
    bump_versions: Annotated[
        bool | None, typer.Option(help="Let writes raise _version. Not where your writers use external versions.")
    ] = None


@dataclass(frozen=True)
class Mode:
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what the run would create, and stop.")] = False
    watch: Annotated[bool, typer.Option("--watch", help="Keep up with new and rewritten records.")] = False
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between the looks of --watch.")] = 2
    remove: Annotated[bool, typer.Option("--remove", help="Take out the concepts, and all else that can go.")] = False


@app.command()
@grouped
def enrich(
    fields: Fields, mode: Mode, computing: Computing, fetching: Fetching, target: Target, as_json: AsJson = False
) -> None:
    """Add concepts to the records of an index that you already have."""
    from semfeat_os import EnrichFields, EnrichOptions, IndexChoices, SourceOptions

    if mode.dry_run + mode.watch + mode.remove > 1:
        raise UsageError("Give only one of --dry-run, --watch and --remove.")
    options = EnrichOptions(
        IndexChoices(**computing.choices()),
        SourceOptions(**fetching.options(), private_hosts=fields.allow_host or ()),
        computing.failures,
        report_failure,
        computing.rate,
        computing.ray,
        EnrichFields(fields.image_field, fields.text_field or None, fields.keywords, fields.bump_versions),
        fields.image_root,
        reread=computing.reread,
    )
    index = target.open(computing.device, computing.threads)
    if mode.dry_run:
        _show_plan(index, options)
    elif mode.watch:
        follow(index.watch(options, mode.interval), as_json)
    elif mode.remove:
        with resumable():
            finish(index.unenrich(bool(fields.bump_versions), report_failure, computing.rate), as_json=as_json)
    else:
        with resumable():
            summary = index.enrich(options)
        finish(summary, as_json=as_json, remedy=f"They are listed in {computing.failures}. Run again to retry them.")


def _show_plan(index: "PictureIndex", options: "EnrichOptions") -> None:
    from semfeat_os.enrich.adoption import PATTERN_NOTE

    plan = index.enrich_plan(options)
    note("Nothing was changed. The run would create:")
    for thing in plan.creates:
        note(safe(f"- {thing}"))
    note(safe(f"- The file {options.failures} on this machine, if a record fails"))
    note(PATTERN_NOTE if plan.indexes else "The mapping has what it needs.")
    show_json(plan.mapping)
