"""Drawing named boxes on a picture."""

from collections.abc import Mapping, Sequence

from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps

SIDE = 900
_FONT_SIZE = 18


def marked(image: Image.Image, places: Mapping[str, Sequence[int]]) -> Image.Image:
    """A copy of `SIDE` pixels. Each place is left, top, right and bottom, in percent."""
    image = ImageOps.contain(image, (SIDE, SIDE))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(_FONT_SIZE)
    colours = [ImageColor.getrgb(f"hsl({137 * number % 360}, 90%, 70%)") for number in range(len(places))]
    boxes = [[edge * image.size[at % 2] / 100 for at, edge in enumerate(place)] for place in places.values()]
    for box, colour in zip(boxes, colours, strict=True):
        draw.rectangle(box, outline=colour, width=3)
    taken: list[tuple[float, float, float, float]] = []
    for name, (left, top, _, _), colour in zip(places, boxes, colours, strict=True):
        width, height = draw.textlength(name, font) + 8, _FONT_SIZE + 6
        left = max(0, min(left, image.width - width))
        while any(a < left + width and left < c and b < top + height and top < d for a, b, c, d in taken):
            top += height
        taken.append((left, top, left + width, top + height))
        draw.rectangle(taken[-1], fill=colour)
        draw.text((left + 4, top + 1), name, "black", font)
    return image
