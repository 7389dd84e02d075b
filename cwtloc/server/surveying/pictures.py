"""Checking the picture of a floor plan."""

import io

from PIL import Image, ImageOps

from cwtloc.server.settings import MAX_PLAN_PIXELS, Refusal


def checked_picture(content: bytes) -> tuple[str, float]:
    """The media type and the aspect. SVG is refused, since it can carry scripts."""
    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP")) as image:
            if image.width * image.height > MAX_PLAN_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)  # as a browser shows a photograph
            media_type = "image/jpeg" if image.format == "MPO" else Image.MIME[image.format or ""]
            return media_type, upright.height / upright.width
    except Image.DecompressionBombError as error:
        raise Refusal(f"The plan is past the limit of {MAX_PLAN_PIXELS:,} pixels: shrink it.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise Refusal("The plan is not a PNG, JPEG or WebP image: convert it.") from error
