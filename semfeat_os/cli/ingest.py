"""`semfeat ingest`."""

from dataclasses import asdict, dataclass
from typing import Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.writing import Computing, Fetching, finish, follow, report_failure, resumable

app = group("")


@dataclass(frozen=True)
class ColumnNames:
    id_column: Annotated[str, typer.Option(help="The manifest's column of ids.")] = "id"
    image_column: Annotated[str, typer.Option(help="Its column of paths or URLs.")] = "image"
    caption_column: Annotated[str, typer.Option(help="Its column of captions.")] = "caption"
    tags_column: Annotated[str, typer.Option(help="Its column of tags.")] = "tags"


@dataclass(frozen=True)
class Keeping:
    prune: Annotated[bool, typer.Option("--prune", help="Delete records that these sources no longer have.")] = False
    force: Annotated[bool, typer.Option("--force", help="Prune even a source that looks unmounted, or is gone.")] = (
        False
    )
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Paths to leave out. Repeatable, and remembered with the source."),
    ] = None
    forget_excludes: Annotated[
        bool, typer.Option("--forget-excludes", help="Drop these sources' remembered patterns.")
    ] = False
    watch: Annotated[bool, typer.Option("--watch", help="Keep up with new, changed and moved files.")] = False
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between the looks of --watch.")] = 2
    gps: Annotated[bool | None, typer.Option(help="Index the positions in the pictures. Default: off.")] = None
    shards: Annotated[int, typer.Option(help="Primary shards of a new index.")] = 1


@app.command()
@grouped
def ingest(
    sources: Annotated[
        list[str], typer.Argument(help="Folders, pictures, manifests, zip or tar archives or picture URLs.")
    ],
    keeping: Keeping,
    computing: Computing,
    columns: ColumnNames,
    fetching: Fetching,
    target: Target,
    as_json: AsJson = False,
) -> None:
    """Add pictures to an index, or bring them up to date."""
    from semfeat_os import IndexChoices, IngestOptions, SourceOptions
    from semfeat_os.ingest.run import sources_for

    options = IngestOptions(
        IndexChoices(**computing.choices(), gps=keeping.gps, shards=keeping.shards),
        SourceOptions(**asdict(columns), **fetching.options()),
        computing.failures,
        report_failure,
        computing.rate,
        computing.ray,
        prune=keeping.prune,
        force=keeping.force,
        exclude=keeping.exclude or (),
        forget_excludes=keeping.forget_excludes,
        reread=computing.reread,
    )
    # A mistyped folder should not have to wait for a node to be installed.
    sources_for(sources, options, may_be_empty=keeping.watch)
    if keeping.watch:
        follow(
            target.open(computing.device, computing.threads).watch_sources(sources, options, keeping.interval), as_json
        )
        return
    with resumable():
        summary = target.open(computing.device, computing.threads).ingest(sources, options)
    finish(summary, as_json=as_json, remedy=f"They are listed in {computing.failures}, which can be ingested again.")
