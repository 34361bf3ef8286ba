"""How a run that writes records is reported."""

from dataclasses import asdict
from pathlib import Path

import typer

from semfeat_os.cli.output import note, safe, show, show_json
from semfeat_os.records import Failure, Summary


def report_failure(failure: Failure) -> None:
    note(safe(f"Failed: {failure.image or failure.id}: {failure.cause}"))


def summary_line(summary: Summary) -> str:
    deleted = f" {summary.deleted:,} deleted." if summary.deleted else ""
    return (
        f"{summary.offered:,} offered: {summary.written:,} written, {summary.unchanged:,} unchanged, "
        f"{summary.failed:,} failed, in {summary.seconds:.1f} s ({summary.offered / summary.seconds:,.1f}/s).{deleted}"
    )


def finish(summary: Summary, failures: Path | None = None, as_json: bool = False) -> None:
    """Prints the summary, and exits with status 3 if a record failed."""
    if as_json:
        show_json(asdict(summary))
    else:
        show(summary_line(summary))
    if summary.failed:
        retry = f"They are listed in {failures}, which can be ingested again." if failures else "Run again to retry."
        note(f"Some records failed. {retry}")
        raise typer.Exit(3)
