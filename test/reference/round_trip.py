"""Saves real DINOv2-S and ResNet-18 weights as their authors would, with what PyTorch computes from them in float64.

    python test/reference/round_trip.py FOLDER && node test/reference/round-trip.js FOLDER

It downloads facebook/dinov2-small and timm/resnet18.a1_in1k.
"""

import json
import sys
from pathlib import Path

import checkpoints
import timm
import torch
import torchvision
import transformers
from checkpoints import OLDER, as_meta, class_token, expect, under

folder = Path(sys.argv[1])
dinov2 = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
torch.save(as_meta(dinov2), folder / "dinov2_vits14_pretrain.pth")
torch.save({"teacher": under("backbone.", as_meta(dinov2, chunks=True))}, folder / "teacher_checkpoint.pth")
expect("dinov2_vits14_pretrain.pth", dinov2, class_token, 224)
expect("teacher_checkpoint.pth", dinov2, class_token, 224)

resnet = torchvision.models.resnet18().eval()
resnet.load_state_dict(timm.create_model("resnet18.a1_in1k", pretrained=True).state_dict())
torch.save(resnet.state_dict(), folder / "resnet18-older.pth", **OLDER)
torch.save({"state_dict": resnet.to(memory_format=torch.channels_last).state_dict()}, folder / "resnet18.pth.tar")
expect("resnet18-older.pth", resnet, size=224)
expect("resnet18.pth.tar", resnet, size=224)
(folder / "expected.json").write_text(json.dumps(checkpoints.expected))
