"""Makes a small product index, as a shop would have it, and adds concepts to it in place."""

import os
import sys
from pathlib import Path

from semfeat_os import EnrichFields, EnrichOptions, IndexChoices, PictureIndex

PRODUCTS = {
    "p-1": {"name": "Poster no. 1", "photo": "cat.jpg", "price": 12.5},
    "p-2": {"name": "Poster no. 2", "photo": "rocket.jpg", "price": 15.0},
    "p-3": {"name": "Poster no. 3", "photo": "reef.jpg", "price": 9.9},
}
FIELDS = {"name": {"type": "text"}, "photo": {"type": "keyword"}, "price": {"type": "double"}}

shop = PictureIndex.connect(os.environ.get("SEMFEAT_INDEX", "example-shop"), os.environ.get("SEMFEAT_URL"))
if not shop.cluster.exists(shop.name):
    shop.cluster.request("PUT", f"/{shop.name}", {"mappings": {"dynamic": "strict", "properties": FIELDS}})
    for id_, product in PRODUCTS.items():
        shop.cluster.request("PUT", f"/{shop.name}/_doc/{id_}", product)

options = EnrichOptions(
    IndexChoices(model="fast"),
    fields=EnrichFields(image="photo", text=["name"]),
    image_root=Path(__file__).parent / "sample",
)
sys.stdout.write(f"{shop.enrich(options)}\n")
for hit in shop.search("cat"):
    sys.stdout.write(f"cat: {hit.id}\n")
