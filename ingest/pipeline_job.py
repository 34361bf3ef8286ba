"""Two ways from a program of your own: hand `ingest` dicts, or write the records yourself."""

import os
import sys
from pathlib import Path

from PIL import Image

from semfeat_os import IndexChoices, IngestOptions, PictureIndex

SAMPLE = Path(__file__).parent / "sample"
NAME, URL = os.environ.get("SEMFEAT_INDEX", "example-pipeline"), os.environ.get("SEMFEAT_URL")

rows = [
    {"id": "a", "image": SAMPLE / "cat.jpg", "caption": "Chelsea at home"},
    {"id": "b", "image": (SAMPLE / "rocket.jpg").read_bytes(), "year": 2015},
    {"id": "c", "image": Image.open(SAMPLE / "coffee.jpg").rotate(5)},
]
photos = PictureIndex.connect(NAME, URL)
photos.ingest(rows, IngestOptions(IndexChoices(model="fast")))
sys.stdout.write(f"like the coffee: {photos.search(Image.open(SAMPLE / 'coffee.jpg'))[0].id}\n")

own = PictureIndex(photos.cluster, f"{NAME}-own", photos.models)
if not own.cluster.exists(own.name):
    mapping = own.mapping(IndexChoices(model="fast"), text_fields=["name"])
    mapping["properties"]["name"] = {"type": "text"}
    own.cluster.request("PUT", f"/{own.name}", {"mappings": mapping})
for id_, name, file in (("p-1", "Poster no. 1", "cat.jpg"), ("p-2", "Poster no. 2", "reef.jpg")):
    record = {"name": name, "semfeat": own.annotate(SAMPLE / file, name)}
    own.cluster.request("PUT", f"/{own.name}/_doc/{id_}", record, {"refresh": True})
sys.stdout.write(f"cat: {own.search('cat')[0].id}\n")
