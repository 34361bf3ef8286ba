"""`semfeat ingest`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from semfeat_os.cli.options import AsJson, Target, group, grouped
from semfeat_os.cli.summary import finish, report_failure

app = group("")


@dataclass(frozen=True)
class Computing:
    model: Annotated[str | None, typer.Option(help="best (default), fast, or an open_clip name or folder.")] = None
    top_k: Annotated[int | None, typer.Option(help="Concepts kept for each picture. Default: 96.")] = None
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto"
    threads: Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all.")] = None


@app.command()
@grouped
def ingest(
    sources: Annotated[list[str], typer.Argument(help="Folders, pictures, manifests, tar archives or picture URLs.")],
    computing: Computing,
    target: Target,
    failures: Annotated[Path, typer.Option(help="Where failed records are listed.")] = Path("semfeat-failed.jsonl"),
    as_json: AsJson = False,
) -> None:
    """Add pictures to an index, or bring them up to date."""
    from semfeat_os import IndexChoices, IngestOptions
    from semfeat_os.sources.reading import read_sources

    options = IngestOptions(
        IndexChoices(computing.model, computing.top_k), failures=failures, on_failure=report_failure
    )
    # A mistyped folder should not have to wait for a node to be installed.
    read_sources(sources, options.source)
    finish(target.open(computing.device, computing.threads).ingest(sources, options), failures, as_json)
