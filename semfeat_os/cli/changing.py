"""What the commands that change a bank share."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import typer

from semfeat_os.cli.options import AsJson, Target
from semfeat_os.cli.output import note, safe, show, show_json
from semfeat_os.cli.writing import report_failure, summary_line
from semfeat_os.records import Failure

if TYPE_CHECKING:
    from semfeat_os.api.concepts import Change, Concepts

Replace = Annotated[bool, typer.Option("--replace", help="Take over a name that a concept already has.")]

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Changing:
    defer: Annotated[bool, typer.Option("--defer", help="Leave the records to a later `concepts apply`.")] = False
    as_json: AsJson = False
    _failures: list[Failure] = field(default_factory=list, init=False)

    def open(self, target: Target) -> "Concepts":
        return target.open().concepts.options(self.defer, self.fail)

    def fail(self, failure: Failure) -> None:
        self._failures.append(failure)
        report_failure(failure)

    def finish(self, change: "Change | None", **more: Any) -> None:
        """Prints the change, and exits with status 3 if a photo or record failed on the way."""
        if self.as_json:
            show_json(more | (asdict(change) if change else {}))
        elif change:
            self._describe(change)
        if self._failures:
            raise typer.Exit(3)

    def _describe(self, change: "Change") -> None:
        for verb, names in (("Added", change.added), ("Removed", change.removed)):
            if names:
                rest = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
                show(safe(f"{verb}: {', '.join(names[:_NAMES_SHOWN])}{rest}."))
        if change.applied:
            show(summary_line(change.applied))
        elif change.added or change.removed:
            note("The records keep their old concepts until you run `semfeat concepts apply`.")
        else:
            note("There was nothing to change.")
