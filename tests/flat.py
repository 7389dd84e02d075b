"""A simulated flat of six rooms, 15 m by 10 m, for the server's tests."""

import io

import numpy as np
from PIL import Image, ImageDraw

ROOMS = {"den": 2.5 + 2.5j, "hall": 7.5 + 2.5j, "study": 12.5 + 2.5j, "loft": 2.5 + 7.5j, "bath": 7.5 + 7.5j}
ROOMS |= {"kitchen": 12.5 + 7.5j}
ROUTERS = [1 + 1j, 14 + 1j, 7 + 9j, -8 + 4j, 23 + 5j, 6 - 11j, 8 + 20j]
WIDTH_M, HEIGHT_M = 15, 10
BOARDS = {"den_board": 1 + 1j, "study_board": 14 + 1j, "loft_board": 1 + 9j, "kitchen_board": 13 + 9j}
# A scan every 50 ms in place of every second.
QUICK_RECEIVERS = (
    "import cwtloc.server.live.receivers as r; "
    "r.scanning.INTERVAL_S = r.collecting.FIRST_WAIT_S = 0.05; r.radio_maps.SMOOTHING_S = 0.15; "
    "cwtloc.server.inputs.espresense.LAG_S = 0.3"
)


def heard_by_boards(at, rng):
    return {name: round(-55 - 22 * np.log10(1 + abs(at - own)) + rng.normal(0, 2), 1) for name, own in BOARDS.items()}


def address(router, band=0):
    return f"02:00:00:00:{router:02x}:{band:02x}"


class Flat:
    def __init__(self, seed=0):
        self.rng, self.routers = np.random.default_rng(seed), list(ROUTERS)

    def scan(self, where):
        """Somewhere in a room, or at x + i·y."""
        at = ROOMS[where] + complex(*self.rng.uniform(-2, 2, 2)) if where in ROOMS else where
        heard = {}
        for router, position in enumerate(self.routers):
            metres = abs(at - position) + 1
            for band in (0, 1):
                dbm = -32 - 5 * band - 22 * np.log10(metres) - 1.2 * metres + self.rng.normal(0, 2)
                heard |= {address(router, band): round(dbm)} if dbm > -95 else {}
        return heard


def picture(margin=0, size=(750, 500)):
    """The flat's plan as a PNG, with a margin of pixels to its left."""
    image, content = Image.new("RGB", (size[0] + margin, size[1]), "white"), io.BytesIO()
    draw, scale = ImageDraw.Draw(image), size[0] / WIDTH_M
    for name, centre in ROOMS.items():
        x, y, half = margin + scale * centre.real, size[1] - scale * centre.imag, 2.5 * scale
        draw.rectangle([x - half, y - half, x + half, y + half], outline="dimgray", width=3)
        draw.text((x, y - 0.7 * half), name, "dimgray", anchor="mm", font_size=24)
    image.save(content, "PNG")
    return content.getvalue()
