"""Prints what timm or Transformers computes for some images, with the model's own preprocessing, in float64.

    python test/reference/pretrained.py MODEL IMAGE...

MODEL is hf:OWNER/NAME or a folder. The output is {"features": [[...]], "probabilities": [[...]]}: for each
image, what the head reads and, where the model has a head, the softmax.
"""

import json
import math
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from PIL import Image


def run_timm(source, images, size=None):
    """The network's input, the features and the probabilities. `size` overrides the model's own."""
    import timm

    model = timm.create_model(source, pretrained=True).double().eval()
    if size:
        # Passed to create_model instead, the size would have the new positions rounded to the file's f16.
        model.set_input_size((size, size))
    transform = timm.data.create_transform(**timm.data.resolve_data_config({"img_size": size}, model=model))
    pixels = torch.stack([transform(image) for image in images]).double()
    encoded = model.forward_features(pixels)
    features = model.forward_head(encoded, pre_logits=True)
    return pixels, features, model.forward_head(encoded).softmax(-1) if model.num_classes else None


def run_transformers(source, images, size=None):
    """As `run_timm`. At another size, the crop keeps its share of the resized image."""
    import transformers

    # The default backend, torchvision, differs from Pillow by a grey level or two here and there.
    processor = transformers.AutoImageProcessor.from_pretrained(source, backend="pil")
    sizes = {}
    if size and processor.do_center_crop:
        resized = math.floor(size * processor.size["shortest_edge"] / processor.crop_size["height"])
        sizes = {"size": {"shortest_edge": resized}, "crop_size": {"height": size, "width": size}}
    elif size:
        sizes = {"size": {"height": size, "width": size}}
    pixels = processor(images, return_tensors="pt", **sizes).pixel_values.double()

    [architecture] = transformers.AutoConfig.from_pretrained(source).architectures
    model = getattr(transformers, architecture).from_pretrained(source, dtype=torch.float64).eval()
    options = {"interpolate_pos_encoding": True} if model.config.model_type == "vit" else {}
    features = model.base_model(pixels, **options).last_hidden_state[:, 0]
    classifies = architecture == "ViTForImageClassification"
    return pixels, features, model(pixels, **options).logits.softmax(-1) if classifies else None


@torch.no_grad()
def run(reference, images, size=None):
    """The network's input, and the results as this script prints them."""
    on_hub = reference.startswith("hf:")
    name = reference.removeprefix("hf:")
    config = Path(hf_hub_download(name, "config.json")) if on_hub else Path(name, "config.json")
    if "architecture" in json.loads(config.read_text()):
        pixels, features, probabilities = run_timm(("hf-hub:" if on_hub else "local-dir:") + name, images, size)
    else:
        pixels, features, probabilities = run_transformers(name, images, size)
    results = {"features": features.tolist()}
    if probabilities is not None:
        results["probabilities"] = probabilities.tolist()
    return pixels, results


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    _, results = run(sys.argv[1], [Image.open(path).convert("RGB") for path in sys.argv[2:]])
    print(json.dumps(results))
