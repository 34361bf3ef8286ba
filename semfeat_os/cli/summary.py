"""How a run that writes records is reported."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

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


def finish(summary: Summary, as_json: bool = False, remedy: str = "Run again to retry them.") -> None:
    """Prints the summary, and exits with status 3 if a record failed."""
    if as_json:
        show_json(asdict(summary))
    else:
        show(summary_line(summary))
    if summary.failed:
        note(f"Some records failed. {remedy}")
        raise typer.Exit(3)


@contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note("Interrupted. What was written is kept: run the same command to go on.")
        raise typer.Exit(130) from None
