"""`semfeat describe`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from semfeat_os.cli.options import AsJson, group
from semfeat_os.cli.output import progress, safe, show, show_json

app = group("")


@app.command()
def describe(
    image: Annotated[Path, typer.Argument(help="A picture file.")],
    model: Annotated[str, typer.Option(help="best, fast, or an open_clip name or folder.")] = "best",
    as_json: AsJson = False,
) -> None:
    """Show one picture's concepts. No server is needed."""
    from semfeat_os import Describer

    description = Describer.from_model(model, progress).describe(image)
    if as_json:
        show_json(asdict(description))
        return
    show(safe("labels:   " + ", ".join(f"{name} {share:.0%}" for name, share in description.labels.items())))
    show(
        safe("concepts: " + ", ".join(f"{name} {weight}" for name, weight in islice(description.concepts.items(), 20)))
    )
