"""Makes test/fixtures/paired-vit: four training steps of the paired Transformer, in float64.

    python test/reference/paired_vit.py
"""

import csv
import json
import math
from dataclasses import dataclass

import timm
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file, save_file
from synthetic import FIXTURES, randomize, synthetic_image, write_json

LOCAL_WEIGHT = 0.3


@dataclass
class Recipe:
    """Every epoch is one batch of all the samples, without augmentation or dropout."""

    optimizer: str
    epochs: int
    lr: float
    weight_decay: float
    sam_as_printed: bool = False
    aligned_blocks: tuple = (-1,)
    class_weights: tuple | None = None


def build_model(config):
    model = timm.create_model(config["architecture"], num_classes=config["num_classes"], **config["model_args"])
    width = model.embed_dim
    model.sam = torch.nn.ModuleDict({"q": torch.nn.Linear(width, width), "k": torch.nn.Linear(width, width)})
    return model


def load_case(folder, dtype):
    """The starting model, the images, the paired images, the rows that have one, and the labels."""
    config = json.loads((folder / "init/config.json").read_text())
    model = build_model(config)
    model.load_state_dict(load_file(folder / "init/model.safetensors"))
    transform = timm.data.create_transform(**timm.data.resolve_data_config(pretrained_cfg=config["pretrained_cfg"]))
    rows = list(csv.DictReader((folder / "pairs.csv").read_text().splitlines()))

    def column(name):
        return torch.stack([transform(Image.open(folder / row[name])) for row in rows if row[name]]).to(dtype)

    has_pair = torch.tensor([bool(row["paired"]) for row in rows])
    labels = torch.tensor([config["label_names"].index(row["label"]) for row in rows])
    return model.to(dtype), (column("image"), column("paired"), has_pair, labels)


def normed_levels(model, images):
    """Each block's output, through the final norm."""
    class_tokens = model.cls_token.expand(len(images), -1, -1)
    tokens = torch.cat([class_tokens, model.patch_embed(images)], dim=1) + model.pos_embed
    levels = []
    for block in model.blocks:
        tokens = block(tokens)
        levels.append(model.norm(tokens))
    return levels


def response_map(model, tokens, as_printed):
    """Eq. 4: how much the class token attends to each patch."""
    heads = 1 if as_printed else model.blocks[0].attn.num_heads
    query = model.sam.q(tokens[:, 0]).unflatten(-1, (heads, -1))
    keys = model.sam.k(tokens[:, 1:]).unflatten(-1, (heads, -1))
    scale = 1 if as_printed else query.shape[-1] ** -0.5
    return (scale * torch.einsum("bhd,bphd->bhp", query, keys)).softmax(-1).mean(1)


def losses(model, batch, recipe):
    images, paired_images, has_pair, labels = batch
    image_levels, paired_levels = normed_levels(model, images), normed_levels(model, paired_images)
    weights = recipe.class_weights and torch.tensor(recipe.class_weights, dtype=images.dtype)

    def cross_entropy(tokens, targets):
        return F.cross_entropy(model.head(tokens[:, 0]), targets, weight=weights, reduction="sum")

    def misalignment(describe):
        pairs = [(image_levels[block][has_pair], paired_levels[block]) for block in recipe.aligned_blocks]
        return sum((1 - F.cosine_similarity(describe(a), describe(b))).sum() for a, b in pairs) / len(pairs)

    sums = {
        "image": cross_entropy(image_levels[-1], labels),
        "paired": cross_entropy(paired_levels[-1], labels[has_pair]),
        "global": misalignment(lambda tokens: tokens[:, 0]),
        "local": LOCAL_WEIGHT * misalignment(lambda tokens: response_map(model, tokens, recipe.sam_as_printed)),
    }
    return {name: total / len(labels) for name, total in sums.items()}


def train(folder, recipe, dtype=torch.float64):
    """The first probabilities, each step's losses, the first gradients and the final weights."""
    model, batch = load_case(folder, dtype)
    probabilities = model(batch[0]).softmax(-1).tolist()
    settings = {"lr": recipe.lr, "weight_decay": recipe.weight_decay}
    if recipe.optimizer == "sgd":
        optimizer = torch.optim.SGD(model.parameters(), momentum=0.9, **settings)
    else:
        optimizer = torch.optim.AdamW(model.parameters(), **settings)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda epoch: 0.01 + 0.99 * (1 + math.cos(math.pi * epoch / recipe.epochs)) / 2
    )

    history = []
    for epoch in range(recipe.epochs):
        optimizer.zero_grad()
        terms = losses(model, batch, recipe)
        sum(terms.values()).backward()
        history.append({name: term.item() for name, term in terms.items()})
        if epoch == 0:
            gradients = {name: parameter.grad.clone() for name, parameter in model.named_parameters()}
        optimizer.step()
        schedule.step()
    return probabilities, history, gradients, model.state_dict()


def save_tensors(path, tensors):
    save_file({name: tensor.float().contiguous() for name, tensor in tensors.items()}, path)


def write_case(folder):
    size, classes = 20, ["a", "b", "c"]
    config = {
        "architecture": "vit_tiny_patch16_224",
        "num_classes": len(classes),
        "label_names": classes,
        "model_args": {"img_size": size, "patch_size": 5, "embed_dim": 30, "depth": 2, "num_heads": 3, "mlp_ratio": 1.57},
        "pretrained_cfg": {
            "input_size": [3, size, size],
            "fixed_input_size": True,
            "interpolation": "bilinear",
            "crop_pct": 1.0,
            "crop_mode": "center",
            "mean": [0.45, 0.5, 0.55],
            "std": [0.3, 0.25, 0.35],
        },
    }
    (folder / "init").mkdir(parents=True, exist_ok=True)
    (folder / "images").mkdir(exist_ok=True)
    write_json(folder / "init/config.json", config)
    save_tensors(folder / "init/model.safetensors", randomize(build_model(config)).state_dict())

    lines = ["image,paired,label,group"]
    for index, label in enumerate("acbca"):
        image, paired = f"images/image-{index}.png", "" if index == 1 else f"images/paired-{index}.png"
        for path in filter(None, (image, paired)):
            synthetic_image(size, size).save(folder / path)
        lines.append(f"{image},{paired},{label},{index}")
    (folder / "pairs.csv").write_text("\n".join(lines) + "\n")


def flags(recipe):
    return (
        f"--epochs {recipe.epochs} --batch 5 --lr {recipe.lr} --weight-decay {recipe.weight_decay} "
        "--augment none --validation 0 --sam-dropout 0 --precision f32"
    ).split()


PLAIN = Recipe("sgd", epochs=4, lr=0.02, weight_decay=0.01)
VARIANT = Recipe(
    "adamw", epochs=4, lr=0.002, weight_decay=0.05, sam_as_printed=True, aligned_blocks=(0, 1), class_weights=(0.5, 1, 2)
)


def main():
    torch.manual_seed(0)
    folder = FIXTURES / "paired-vit"
    write_case(folder)
    probabilities, history, gradients, final = train(folder, PLAIN)
    _, variant_history, _, variant_final = train(folder, VARIANT)
    save_tensors(folder / "first-gradients.safetensors", gradients)
    save_tensors(folder / "final.safetensors", final)
    save_tensors(folder / "variant-final.safetensors", variant_final)
    expected = {
        "flags": flags(PLAIN),
        "probabilities": probabilities,
        "losses": history,
        "variantFlags": flags(VARIANT),
        "variant": {
            "optimizer": VARIANT.optimizer,
            "samAsPrinted": VARIANT.sam_as_printed,
            "alignedBlocks": VARIANT.aligned_blocks,
            "classWeights": VARIANT.class_weights,
        },
        "variantLosses": variant_history,
    }
    write_json(folder / "expected.json", expected)


if __name__ == "__main__":
    main()
