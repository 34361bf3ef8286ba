"""Ingests folders or manifests on Ray: the cluster at RAY_ADDRESS, or else a private one on this machine."""

import os
import sys
from pathlib import Path

from semfeat_os import IndexChoices, IngestOptions, PictureIndex

photos = PictureIndex.connect(os.environ.get("SEMFEAT_INDEX", "example-ray"), os.environ.get("SEMFEAT_URL"))
sources = sys.argv[1:] or [str(Path(__file__).parent / "sample")]
summary = photos.ingest(sources, IngestOptions(IndexChoices(model="fast"), failures="semfeat-failed.jsonl", ray=True))
sys.stdout.write(f"{summary}\n")
sys.exit(3 if summary.failed else 0)
