"""`semfeat ingest`."""

from dataclasses import asdict, dataclass
from typing import Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.writing import Computing, Fetching, finish, report_failure, resumable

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
    force: Annotated[bool, typer.Option("--force", help="Prune even a source that looks unmounted.")] = False
    gps: Annotated[bool | None, typer.Option(help="Index the positions in the pictures. Default: off.")] = None
    shards: Annotated[int, typer.Option(help="Primary shards of a new index.")] = 1


@app.command()
@grouped
def ingest(
    sources: Annotated[list[str], typer.Argument(help="Folders, pictures, manifests, tar archives or picture URLs.")],
    keeping: Keeping,
    computing: Computing,
    columns: ColumnNames,
    fetching: Fetching,
    target: Target,
    as_json: AsJson = False,
) -> None:
    """Add pictures to an index, or bring them up to date."""
    from semfeat_os import IndexChoices, IngestOptions, SourceOptions
    from semfeat_os.sources.reading import checked_sources

    options = IngestOptions(
        IndexChoices(**computing.choices(), gps=keeping.gps, shards=keeping.shards),
        SourceOptions(**asdict(columns), **fetching.options()),
        computing.failures,
        report_failure,
        computing.rate,
        computing.ray,
        prune=keeping.prune,
        force=keeping.force,
    )
    # A mistyped folder should not have to wait for a node to be installed.
    checked_sources(sources, options.source)
    with resumable():
        summary = target.open(computing.device, computing.threads).ingest(sources, options)
    finish(summary, as_json=as_json, remedy=f"They are listed in {computing.failures}, which can be ingested again.")
