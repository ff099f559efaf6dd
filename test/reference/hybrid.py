"""The ensemble and the cervical hybrid in PyTorch, under the tensor names that lumengrad saves.

    python hybrid.py MODEL MANIFEST STEPS [float32|float64]

trains a saved model on the manifest's images as one batch, as `cervical-hybrid` does but with no dropout,
and prints each step's loss.
"""
import csv
import json
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from timm.models.vision_transformer import Block
from torch import nn


class Ensemble(nn.Module):
    def __init__(self, backbones, classes, hybrid):
        super().__init__()
        self.inputs, self.hybrid = backbones, hybrid
        self.backbones = nn.ModuleDict({b["name"]: timm.create_model(b["name"], num_classes=0) for b in backbones})
        width = sum(backbone.num_features for backbone in self.backbones.values())
        if hybrid:
            self.grid = nn.Linear(width, 400)
            self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(1, 64, 2, 2)})
            self.pos_embed = nn.Parameter(torch.zeros(1, 100, 64))
            norm = lambda size, **_: nn.LayerNorm(size, eps=1e-6)
            self.blocks = nn.Sequential(*[Block(64, 8, qkv_bias=True, norm_layer=norm) for _ in range(2)])
            self.norm = norm(64)
            self.hidden = nn.ModuleDict({"fc": nn.Linear(64, 1024), "bn": nn.BatchNorm1d(1024)})
        self.head = nn.Linear(1024 if hybrid else width, classes)

    def forward(self, images):
        """`images` are on a scale of 0 to 1."""
        channels = lambda values: images.new_tensor(values)[:, None, None]
        x = torch.cat(
            [self.backbones[b["name"]]((images - channels(b["mean"])) / channels(b["std"])) for b in self.inputs], 1
        )
        if self.hybrid:
            tokens = self.patch_embed.proj(self.grid(x).view(-1, 1, 20, 20)).flatten(2).mT + self.pos_embed
            x = self.hidden.bn(nn.functional.gelu(self.hidden.fc(self.norm(self.blocks(tokens)).mean(1))))
        return self.head(x)


def train(model, images, labels, steps):
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model.train()(images), labels)
        loss.backward()
        nn.utils.clip_grad_value_(model.parameters(), 0.2)
        optimizer.step()
        yield loss.item()


def main(folder, manifest, steps, dtype="float32"):
    config = json.loads(Path(folder, "config.json").read_text())
    classes, preprocessing = config["label_names"], config["pretrained_cfg"]
    model = Ensemble(config["lumengrad"]["backbones"], len(classes), config["architecture"] == "hybrid")
    model.load_state_dict(load_file(Path(folder, "model.safetensors")))

    rows = list(csv.DictReader(open(manifest)))
    resampling = Image.Resampling[preprocessing["interpolation"].upper()]
    pictures = [Image.open(Path(manifest).parent / row["image"]).convert("RGB") for row in rows]
    pixels = np.stack([picture.resize(preprocessing["input_size"][1:], resampling) for picture in pictures])
    images = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(getattr(torch, dtype)) / 255
    labels = torch.tensor([classes.index(row["label"]) for row in rows])
    for loss in train(model.to(images.dtype), images, labels, int(steps)):
        print(loss)


if __name__ == "__main__":
    main(*sys.argv[1:])
