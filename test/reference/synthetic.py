"""Seeded synthetic images and weights, shared by the scripts that make fixtures."""

import json
import math
from pathlib import Path

import torch
from PIL import Image

FIXTURES = Path(__file__).parent.parent / "fixtures"


def synthetic_image(width, height):
    """Coloured waves under noise, so that a shifted crop or the wrong filter shows."""
    y, x = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    across, down, phase, level = torch.rand(4, 3, 1, 1)
    waves = torch.sin(across * x + down * y + 2 * math.pi * phase)
    values = 0.3 + 0.4 * level + 0.25 * waves + 0.06 * torch.randn(3, height, width)
    return Image.fromarray((values.clamp(0, 1) * 255).byte().permute(1, 2, 0).numpy())


@torch.no_grad()
def randomize(model):
    """Leaves no bias at zero and no gain at one, where a mistake could hide."""
    for name, parameter in model.named_parameters():
        noise = torch.randn_like(parameter)
        if name.endswith("bias"):
            parameter.copy_(0.1 * noise)
        elif parameter.ndim == 1:
            parameter.copy_(1 + 0.2 * noise)
        elif name.endswith("weight"):
            parameter.copy_(noise / math.sqrt(parameter[0].numel()))
        else:
            parameter.copy_(0.5 * noise)
    return model


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")
