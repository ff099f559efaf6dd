"""Writes test/fixtures/cnns/NAME.json: what timm's CNNs, and the hybrid of hybrid.py, compute in float64.

Weights and images are drawn from lumengrad's own generator, so the tests make them again. A gradient or a
running statistic is stored as its norm and its projections on two random directions.
"""
import json
import sys
from pathlib import Path

import numpy as np
import timm
import torch

from hybrid import Ensemble

CLASSES, IMAGES = 5, 4
SIZES = {"inception_resnet_v2": 107, "inception_v3": 107, "legacy_xception": 71}
MEMBERS = [
    {"name": "resnet18", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]},
    {"name": "resnet50", "mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]},
]
NAMES = ["resnet18", "resnet50", "densenet121", "densenet201", "inception_resnet_v2", "legacy_xception", "hybrid"]
NAMES += ["convnext_tiny", "efficientnet_b0", "inception_v3", "vgg16"]


def mix(*counters):
    """src/random.ts's hash, on arrays."""
    bits = np.array([0x9E3779B9], np.uint32)
    for counter in counters:
        bits = (bits ^ counter) * np.uint32(0x85EBCA6B) + np.uint32(0x7F4A7C15)
        bits = (bits ^ (bits >> 16)) * np.uint32(0x7FEB352D)
        bits = (bits ^ (bits >> 15)) * np.uint32(0x846CA68B)
        bits ^= bits >> 16
    return bits


def draw(purpose, shape, centre=0.0, spread=1.0):
    uniform = mix(mix(*purpose.encode()), np.arange(np.prod(shape), dtype=np.uint32)) / 2**32
    return torch.from_numpy((centre + spread * (2 * uniform - 1)).astype(np.float32).reshape(shape)).double()


def seeded(name, shape):
    if name.endswith("running_var"):
        return draw(name, shape, 1, 0.5)
    if len(shape) > 1:
        # A depthwise filter has no ReLU after it to halve the variance.
        return draw(name, shape, 0, ((3 if shape[1] == 1 else 6) / np.prod(shape[1:])) ** 0.5)
    return draw(name, shape, 0.75, 0.25) if name.endswith("weight") else draw(name, shape, 0.5 if name.endswith("bias") else 0, 0.1)


def fingerprint(name, tensor):
    projections = [(tensor * draw(f"{turn}{name}", tensor.shape, 0, 3**0.5)).sum() for turn in range(2)]
    return [float(f"{value.item():.6g}") for value in [tensor.norm(), *projections]]


def results_of(model, size, dtype=torch.float64):
    """Gives the model its seeded weights, and runs it."""
    state = {key: seeded(key, value.shape) for key, value in model.state_dict().items() if value.dim() > 0}
    model.to(dtype).load_state_dict(state)
    # Each image has a colour of its own, or pooling would leave the network little to tell them apart by.
    images = draw("images", (IMAGES, size, size, 3), 0.25, 0.25) + draw("colours", (IMAGES, 1, 1, 3), 0.25, 0.25)
    images = images.permute(0, 3, 1, 2).to(dtype)

    evaluation = model.eval()(images)
    training = model.train()(images)
    torch.nn.functional.cross_entropy(training, torch.arange(IMAGES), reduction="sum").backward()
    return {
        "evaluation": evaluation.flatten().tolist(),
        "training": training.flatten().tolist(),
        "gradients": [fingerprint(key, value.grad) for key, value in sorted(model.named_parameters())],
        "statistics": [fingerprint(key, value) for key, value in sorted(model.named_buffers()) if value.dim() > 0],
    }


def compute(name, dtype=torch.float64):
    size = SIZES.get(name, 64)
    model = Ensemble(MEMBERS, CLASSES, True) if name == "hybrid" else timm.create_model(name, num_classes=CLASSES)
    architecture = {"name": name, "imageSize": size, **({"backbones": MEMBERS} if name == "hybrid" else {})}
    return {"architecture": architecture, **results_of(model, size, dtype)}


if __name__ == "__main__":
    folder = Path(__file__).parent.parent / "fixtures" / "cnns"
    folder.mkdir(exist_ok=True)
    for name in sys.argv[1:] or NAMES:
        (folder / f"{name}.json").write_text(json.dumps(compute(name), separators=(",", ":")) + "\n")
