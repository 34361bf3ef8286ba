"""`semfeat concepts train`."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from semfeat_os.cli.changing import Changing, Replace
from semfeat_os.cli.options import Target, grouped
from semfeat_os.cli.output import note, progress, safe, show
from semfeat_os.errors import UsageError
from semfeat_os.records import Json
from semfeat_os.settings import write_whole
from semfeat_os.training.options import TrainOptions

if TYPE_CHECKING:
    from semfeat_os.api.training import GroupSources
    from semfeat_os.training.concepts.trainer import GroupResult

_DEFAULT = TrainOptions()


def _flag(name: str, help_: str) -> Any:
    return typer.Option(name, help=help_)


@dataclass(frozen=True)
class Sources:
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="Folders (each a group), one folder of such folders, or tables with a `group` column."),
    ] = None
    field: Annotated[str | None, typer.Option(help="A field of the index, whose values are the groups.")] = None
    flickr: Annotated[
        list[str] | None, typer.Option(help="A Flickr group as [NAME=]ID or URL. Needs FLICKR_API_KEY. Repeatable.")
    ] = None
    name: Annotated[str | None, typer.Option(help="Make one concept of this name from all the photos.")] = None
    group_column: Annotated[str, typer.Option(help="The tables' column of groups.")] = "group"
    uploader_field: Annotated[str, typer.Option(help="The column or field of who took each photo.")] = "uploader"
    tags_field: Annotated[str, typer.Option(help="The column or field of tags.")] = "tags"

    def chosen(self) -> "GroupSources":
        from semfeat_os.api.training import GroupSources
        from semfeat_os.training.concepts.flickr import ENDPOINT, Flickr
        from semfeat_os.training.concepts.gathering import GroupFields

        key, endpoint = os.environ.get("FLICKR_API_KEY", ""), os.environ.get("SEMFEAT_FLICKR_URL", ENDPOINT)
        fields = GroupFields(self.field or self.group_column, self.uploader_field, self.tags_field)
        flickr = Flickr(key, endpoint) if self.flickr else None
        return GroupSources(self.paths or (), bool(self.field), fields, self.name, self.flickr or (), flickr)


@dataclass(frozen=True)
class Method:
    prefix: Annotated[str, typer.Option(help="A word to put before every name, such as `our`.")] = ""
    name_by_tags: Annotated[bool, _flag("--name-by-tags", "Name each concept by its group's top three tags.")] = False
    replace: Replace = False
    alone: Annotated[bool, _flag("--alone", "Remove the built-in concepts.")] = False
    from_name: Annotated[bool, _flag("--from-name", "Start from the name, so that 3 photos are enough.")] = False
    skip_small: Annotated[bool, _flag("--skip-small", "Leave out groups that are too small.")] = False
    reranker: Annotated[str, typer.Option(help="sknn, knn or avg_sim.")] = _DEFAULT.reranker
    cut: Annotated[int, typer.Option(help="The percentage of reranked photos to keep.")] = _DEFAULT.cut
    readmit: Annotated[bool, typer.Option(help="Cut less from a group with few wrong photos.")] = _DEFAULT.readmit
    min_coherence: Annotated[float, typer.Option(help="Groups below it are dropped.")] = _DEFAULT.min_coherence
    merge: Annotated[bool, typer.Option(help="Merge groups that show the same thing.")] = _DEFAULT.merge
    max_photos: Annotated[int, typer.Option(help="Larger groups are sampled.")] = _DEFAULT.max_photos


@dataclass(frozen=True)
class Outputs:
    report: Annotated[Path, typer.Option(help="The page of contact sheets.")] = Path("semfeat-concepts.html")
    save: Annotated[Path | None, typer.Option(help="Write a bank file, and leave the index as it is.")] = None
    model: Annotated[str | None, typer.Option(help="With --save: train for this model, with no index.")] = None


@grouped
def train(sources: Sources, method: Method, results: Outputs, changing: Changing, target: Target) -> None:
    """Learn a concept from each group of photos."""
    from semfeat_os.api.training import TrainingRun
    from semfeat_os.training.concepts.report import report_html

    chosen, options = sources.chosen(), TrainOptions(**asdict(method))
    if results.model and not results.save:
        raise UsageError("An index has its own model. Leave out --model, or add --save FILE to train with no index.")
    for file in filter(None, (results.report, results.save)):
        if file.is_dir() or not os.access(file.parent, os.W_OK):
            raise UsageError(f"The file {file} cannot be written. Name another with --report or --save.")
    if results.model:
        training = TrainingRun.from_model(results.model, progress).run(chosen, options, changing.fail)
        page = report_html(training.outcomes, lambda ids: {})
    else:
        concepts = changing.open(target)
        training = concepts.learn(chosen, options)
        page = concepts.report(training)
    write_whole(results.report, page.encode(errors="replace"))
    if not changing.as_json:
        show("\n".join(map(_line, training.outcomes)))
    note(safe(f"The contact sheets are in {results.report}."))
    if results.save:
        write_whole(results.save, training.concepts().encoded)
        note(safe(f"Add the concepts to an index with `semfeat concepts import {results.save}`."))
    change = None if results.save else concepts.include(training.concepts(), options.replace, options.alone)
    changing.finish(change, groups=[_figures(outcome) for outcome in training.outcomes])


def _line(outcome: "GroupResult") -> str:
    group = outcome.group
    if outcome.coherence is None:
        return safe(f"{group.name}: too small, with {len(group.photos)} photos")
    merged = f", merged with {', '.join(group.merged)}" if group.merged else ""
    kept = f", {len(outcome.kept)} of {len(group.photos)} photos kept" if outcome.verdict == "learned" else ""
    return safe(f"{group.name}: {outcome.verdict}, coherence {outcome.coherence:.2f}{kept}{merged}")


def _figures(outcome: "GroupResult") -> Json:
    return {
        "name": outcome.group.name,
        "verdict": outcome.verdict,
        "coherence": outcome.coherence,
        "kept": len(outcome.kept),
        "dropped": [photo.id for photo in outcome.dropped],
        "merged": outcome.group.merged,
    }
