"""Reads a picture's IPTC (IIM) block."""

from PIL import Image, IptcImagePlugin

from semfeat_os.records import Json

_DATASETS = {"title": 5, "tags": 25, "creator": 80, "credit": 110, "copyright": 116, "caption": 120}
_HEADLINE, _DATE, _TIME = 105, 55, 60
_CHARACTER_SET, _UTF_8 = (1, 90), b"\x1b%G"


def iptc_values(image: Image.Image) -> Json:
    """Each field's candidate texts, best first."""
    block = IptcImagePlugin.getiptcinfo(image)  # type: ignore[arg-type]
    if not block:
        return {}
    encoding = "utf-8" if block.get(_CHARACTER_SET) == _UTF_8 else "cp1252"

    def texts(dataset: int) -> list[str]:
        found = block.get((2, dataset))
        return [
            raw.decode(encoding, errors="replace") for raw in (found if isinstance(found, list) else [found]) if raw
        ]

    values = {name: texts(dataset) for name, dataset in _DATASETS.items()}
    values["title"] += texts(_HEADLINE)
    values["taken"] = [f"{day}T{time}" for day in texts(_DATE)[:1] for time in texts(_TIME)[:1]] + texts(_DATE)
    return values
