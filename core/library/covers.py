"""Cover art from a track's tags or from image files near it."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image

from oddly.core.errors import OddlyError
from oddly.core.library.cover_files import Rank, find_cover_files
from oddly.core.library.tags.pictures import FRONT_COVER, OTHER, read_pictures
from oddly.core.library.track import Track

MAX_COVER_BYTES = 32 << 20
MAX_COVER_PIXELS = 40_000_000
THUMBNAIL_SIDE_PIXELS = 600

_IMAGE_FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF"]
_CORRUPT_IMAGE_ERRORS = OSError, SyntaxError, ValueError


def find_cover(track: Track) -> Path | bytes | None:
    """Return the best cover with a valid image header: its file, or its bytes if embedded.

    Raises OddlyError if that cover is over MAX_COVER_BYTES or MAX_COVER_PIXELS.
    """
    for cover in _iterate_covers(track):
        with suppress(*_CORRUPT_IMAGE_ERRORS), _open_image(cover):
            return cover
    return None


def read_cover(track: Track) -> Image.Image | None:
    """Decode the best cover to RGB, at most THUMBNAIL_SIDE_PIXELS a side. See `find_cover`."""
    for cover in _iterate_covers(track):
        with suppress(*_CORRUPT_IMAGE_ERRORS), _open_image(cover) as image:
            return _make_thumbnail(image)
    return None


def _make_thumbnail(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        # Filtering copies an image to premultiply its alpha: 320 MB in all at MAX_COVER_PIXELS.
        step = max(image.size) // (2 * THUMBNAIL_SIDE_PIXELS) or 1
        size = math.ceil(image.width / step), math.ceil(image.height / step)
        image = image.resize(size, Image.Resampling.NEAREST)
    image.thumbnail((THUMBNAIL_SIDE_PIXELS, THUMBNAIL_SIDE_PIXELS))
    return image.convert("RGB")


def _iterate_covers(track: Track) -> Iterator[Path | bytes]:
    """Yield candidates, best first. Embedded pictures of other types follow the labelled files."""
    pictures = read_pictures(track.path)
    for picture_type in FRONT_COVER, OTHER:
        yield from (picture.data for picture in pictures if picture.picture_type == picture_type)
    files = find_cover_files(track)
    yield from (file for rank, file in files if rank < Rank.UNLABELLED)
    yield from (data for picture_type, data in pictures if picture_type not in (FRONT_COVER, OTHER))
    yield from (file for rank, file in files if rank == Rank.UNLABELLED)


def _open_image(cover: Path | bytes) -> Image.Image:
    """Read only the header of `cover`, and check it against the limits."""
    too_large = OddlyError(
        f"the cover is over the limit of {MAX_COVER_BYTES >> 20} MB "
        f"or {MAX_COVER_PIXELS // 10**6} megapixels"
    )
    if (cover.stat().st_size if isinstance(cover, Path) else len(cover)) > MAX_COVER_BYTES:
        raise too_large
    try:
        with warnings.catch_warnings(action="ignore"):
            source = cover if isinstance(cover, Path) else io.BytesIO(cover)
            image = Image.open(source, formats=_IMAGE_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    if image.width * image.height > MAX_COVER_PIXELS:
        image.close()
        raise too_large
    return image
