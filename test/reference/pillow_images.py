"""Writes test/fixtures/pillow: what Pillow and timm make of generated pictures.

Run from the repository's root, with Pillow 13 and timm installed:

    python test/reference/pillow_images.py
"""

import hashlib
import json
import random
from pathlib import Path

import numpy as np
from PIL import Image
from timm.data import create_transform

FOLDER = Path("test/fixtures/pillow")
FILTERS = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC}


def pattern(width, height):
    """The same picture as `pattern` in test/data/support.js."""
    y, x, channel = np.ogrid[:height, :width, :3]
    return Image.fromarray(((x * x * 7 + y * 31 + x * y * 13 + channel * 85) % 256).astype(np.uint8))


def digest(rgb):
    return hashlib.sha256(np.ascontiguousarray(rgb).tobytes()).hexdigest()[:16]


def resizes():
    draw = random.Random(0)
    shapes = [(1920, 1080, 224, 224), (1, 1, 5, 3), (9, 7, 1, 1), (40, 30, 40, 11), (40, 30, 13, 30)]
    shapes += [(3, 900, 2, 200), (3, 900, 8, 200), (3, 400, 6, 800), (900, 3, 200, 2), (4, 400, 2, 200)]
    shapes += [tuple(draw.randint(1, 150) for _ in range(4)) for _ in range(12)]
    for width, height, *size in shapes:
        for name, kernel in FILTERS.items():
            resized = pattern(width, height).resize(size, kernel)
            yield {"from": [width, height], "to": size, "interpolation": name, "digest": digest(resized)}


def evaluation_views():
    shapes = [(1920, 1080, 224), (256, 192, 64), (191, 256, 64), (20, 31, 64), (73, 73, 64), (5, 1200, 8)]
    shapes += [(36 + extra, 36, 32) for extra in range(5)] + [(40, 4800, 16)]
    settings = [("bilinear", 0.875, "center"), ("bicubic", 0.9, "center"), ("bicubic", 1.0, "center")]
    settings += [("bicubic", 0.95, "squash")]
    for width, height, size in shapes:
        for interpolation, fraction, mode in settings:
            transform = create_transform(
                size, interpolation=interpolation, crop_pct=fraction, crop_mode=mode, normalize=False
            )
            view = transform(pattern(width, height)).permute(1, 2, 0).numpy()
            preprocessing = {"imageSize": size, "interpolation": interpolation, "cropFraction": fraction, "cropMode": mode}
            yield {"from": [width, height], "preprocessing": preprocessing, "digest": digest(view)}


def write_cases(name, cases):
    (FOLDER / name).write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")


def write_cmyk():
    """A JPEG of inks with no colour profile, and Pillow's reading of it."""
    y, x = np.mgrid[:16, :24]
    inks = np.stack([x * 10, y * 15, 240 - x * 10, (x + y) * 3], axis=-1).astype(np.uint8)
    Image.frombytes("CMYK", (24, 16), inks.tobytes()).save(FOLDER / "cmyk.jpg", quality=95)
    Image.open(FOLDER / "cmyk.jpg").convert("RGB").save(FOLDER / "cmyk.png")


FOLDER.mkdir(parents=True, exist_ok=True)
write_cases("resizes.json", resizes())
write_cases("evaluation-views.json", evaluation_views())
write_cmyk()
Image.radial_gradient("L").resize((40, 40)).convert("RGB").save(FOLDER / "restarts.jpg", restart_marker_blocks=2)
