"""Writes test/fixtures/torchvision/jitter.json: a synthetic picture under each jitter, in float64.

Run from the repository's root, with PyTorch and torchvision installed:

    python test/reference/torchvision_jitter.py
"""

import json
import math
from pathlib import Path

import torch
import torchvision
import torchvision.transforms.functional as F

FILE = Path("test/fixtures/torchvision/jitter.json")
SIZE = 11


def picture():
    """Noise over a slope, with a black, a white, a grey and a pure red pixel."""
    torch.manual_seed(0)
    levels = torch.randint(0, 150, (3, SIZE, SIZE)) + 10 * torch.arange(SIZE)
    levels[:, 2, :4] = torch.tensor([[0, 0, 0], [255, 255, 255], [128, 128, 128], [255, 0, 0]]).T
    return levels.double() / 255


def oriented(x, flip, turns):
    return F.rotate(F.hflip(x) if flip else x, 90 * turns)


def jittered(x, hueDegrees=0, saturation=1, blur=0, detail=1, gamma=1):
    if blur:
        sigma = blur * SIZE
        soft = F.gaussian_blur(x, 2 * math.ceil(3 * sigma) + 1, sigma)
        x = torch.lerp(soft, x, detail).clamp(0, 1)
    return F.adjust_gamma(F.adjust_saturation(F.adjust_hue(x, hueDegrees / 360), saturation), gamma)


def standardised(x, mean, std):
    deviation = x.std((1, 2), correction=0).clamp(min=1 / 255)
    return (mean + std * F.normalize(x, x.mean((1, 2)), deviation)).clamp(0, 1)


def levels_of(x):
    return [round(level, 3) for level in (255 * x).permute(1, 2, 0).flatten().tolist()]


JITTERS = [
    dict(hueDegrees=-170),
    dict(hueDegrees=47),
    dict(saturation=0.3),
    dict(saturation=1.5),
    dict(blur=0.045, detail=0),
    dict(blur=0.22, detail=3),
    dict(gamma=0.6),
    dict(hueDegrees=100, saturation=1.2, blur=0.1, detail=0.4, gamma=1.6),
]
ORIENTATIONS = [dict(flip=False, turns=1), dict(flip=True, turns=2), dict(flip=True, turns=3)]
STANDARDS = [dict(mean=0.6, std=0.15), dict(mean=0.5, std=0.4)]

x = picture()
cases = (
    [dict(jitter=each, expected=levels_of(jittered(x, **each))) for each in JITTERS]
    + [dict(orientation=each, expected=levels_of(oriented(x, **each))) for each in ORIENTATIONS]
    + [dict(standardise=each, expected=levels_of(standardised(x, **each))) for each in STANDARDS]
)
FILE.parent.mkdir(parents=True, exist_ok=True)
fixture = dict(torchvision=torchvision.__version__, size=SIZE, levels=levels_of(x), cases=cases)
FILE.write_text(json.dumps(fixture, separators=(",", ":")) + "\n")
