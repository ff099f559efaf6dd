"""Writes test/fixtures/opencv: what OpenCV makes of synthetic pictures under each augmentation.

Each case's PNG holds its input above its result. Run from the repository's root, with OpenCV 5 installed:

    python test/reference/opencv_augmentations.py
"""

import json
from pathlib import Path

import cv2
import numpy as np

FOLDER = Path("test/fixtures/opencv")


def blobs(size):
    """Soft blobs of colour with a little grain, and patches of black, white and grey."""
    random = np.random.default_rng(size)
    coarse = random.uniform(0, 255, (size // 6 + 1, size // 6 + 1, 3))
    picture = cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC) + random.normal(0, 3, (size, size, 3))
    side = size // 8
    for at, level in enumerate([0, 255, 128]):
        picture[side : 2 * side, 2 * at * side : (2 * at + 1) * side] = level
    return picture.clip(0, 255).astype(np.uint8)


def grey(size):
    return np.dstack([luma(blobs(size)) // 3 + 60] * 3)


def winding(size, lit):
    """A faint band that winds down the whole picture. If `lit`, its far end is bright enough to be strong."""
    picture = np.full((size, size, 3), 100, np.uint8)
    rows = range(4, size - 8, 8)
    for turn, y in enumerate(rows):
        picture[y : y + 4, 4:-4] = 112
        x = 4 if turn % 2 else size - 8
        picture[y : y + 8, x : x + 4] = 112
    if lit:
        band = picture[rows[-1] : rows[-1] + 4, size // 2 - 12 : size // 2 + 12]
        band += (12 - abs(np.arange(-12, 12))).astype(np.uint8)[:, None]
    return picture


def luma(picture):
    return cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)[..., 0].copy()


def affine(picture, degrees, scale, shift, flip):
    size = len(picture)
    for code, flipped in zip([1, 0], flip):
        picture = cv2.flip(picture, code) if flipped else picture
    matrix = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, degrees, scale)
    matrix[:, 2] += np.array(shift) * size
    return cv2.warpAffine(picture.astype(np.float32), matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)


def clahe(picture, clipLimit):
    planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)
    planes[..., 0] = cv2.createCLAHE(clipLimit, (8, 8)).apply(luma(picture))
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)


def blended(picture, edges, blend):
    return (1 - blend) * picture + blend * edges[..., None]


def sobel(picture, blend):
    dx, dy = (cv2.Sobel(luma(picture), cv2.CV_64F, x, 1 - x, borderType=cv2.BORDER_REPLICATE) for x in [1, 0])
    return blended(picture, np.hypot(dx, dy).clip(0, 255), blend)


def canny(picture, blend, low, high):
    return blended(picture, cv2.Canny(luma(picture), low, high), blend)


def photometric(picture, hueDegrees, saturation, brightness):
    h, s, v = cv2.split(cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2HSV))
    changed = cv2.merge([(h + hueDegrees) % 360, (s * saturation).clip(0, 1), (v * brightness).clip(0, 1)])
    return 255 * cv2.cvtColor(changed, cv2.COLOR_HSV2RGB)


def contrast(picture, gamma):
    return 255 * (picture / 255) ** gamma


def cases():
    odd = blobs(37)
    yield "affine-small", odd, affine, dict(degrees=17, scale=0.8, shift=[0.1, -0.06], flip=[True, False])
    yield "affine-large", odd, affine, dict(degrees=-20, scale=1.2, shift=[-0.03, 0.1], flip=[False, True])
    yield "sobel", odd, sobel, dict(blend=0.4)
    yield "photometric-up", odd, photometric, dict(hueDegrees=10, saturation=1.2, brightness=1.2)
    yield "photometric-down", odd, photometric, dict(hueDegrees=-7, saturation=0.8, brightness=0.9)
    yield "contrast", odd, contrast, dict(gamma=0.7)
    yield "canny-blended", odd, canny, dict(blend=0.3, low=40.7, high=180.2)
    yield "canny-blobs", blobs(64), canny, dict(blend=1, low=50, high=200)
    yield "canny-lit", winding(256, lit=True), canny, dict(blend=1, low=20, high=85)
    yield "canny-unlit", winding(256, lit=False), canny, dict(blend=1, low=20, high=85)
    yield "clahe-colour", blobs(64), clahe, dict(clipLimit=4)
    yield "clahe-grey-128", grey(128), clahe, dict(clipLimit=3.3)
    yield "clahe-flat", winding(256, lit=True), clahe, dict(clipLimit=2)
    yield "clahe-unclipped", grey(64), clahe, dict(clipLimit=1000)
    yield "clahe-overhanging", grey(37), clahe, dict(clipLimit=40)
    for size in [1, 3]:
        yield f"clahe-{size}", blobs(8)[:size, -size:].copy(), clahe, dict(clipLimit=2)
        yield f"canny-{size}", blobs(8)[:size, -size:].copy(), canny, dict(blend=0.5, low=20, high=40)


FOLDER.mkdir(parents=True, exist_ok=True)
augmentations = {}
for name, picture, augmentation, settings in cases():
    result = np.rint(augmentation(picture, **settings)).astype(np.uint8)
    cv2.imwrite(FOLDER / f"{name}.png", np.vstack([picture, result])[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 9])
    augmentations[name] = {"kind": augmentation.__name__, **settings}
lines = (f"{json.dumps(name)}: {json.dumps(augmentation)}" for name, augmentation in augmentations.items())
(FOLDER / "augmentations.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
