"""Makes test/fixtures/objectives: four steps of the attention, teacher and distill objectives, in float64.

    python test/reference/objectives.py

It starts from test/fixtures/paired-vit. The discriminator's random first weights are read from a run of the
built command at a learning rate of 0, and all else is computed here.
"""

import copy
import math
import subprocess
import tempfile
from pathlib import Path

import torch
import torch.nn.functional as F
from paired_vit import LOCAL_WEIGHT, PLAIN, flags, load_case, save_tensors
from safetensors.torch import load_file
from synthetic import FIXTURES, write_json

MARGIN, TEMPERATURE = 0.85, 2
STUDENT, TEACHER = 0, 1


class Descent:
    """SGD under the cosine schedule, with one step an epoch."""

    def __init__(self, model, recipe):
        self.optimizer = torch.optim.SGD(model.parameters(), recipe.lr, momentum=0.9, weight_decay=recipe.weight_decay)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimizer, lambda epoch: 0.01 + 0.99 * (1 + math.cos(math.pi * epoch / recipe.epochs)) / 2
        )

    def step(self, loss):
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.schedule.step()


def fit(start, terms_of, recipe):
    """A trained copy, frozen, and each step's terms."""
    model = copy.deepcopy(start).train()
    descent, history = Descent(model, recipe), []
    for _ in range(recipe.epochs):
        terms = terms_of(model)
        descent.step(sum(terms.values()))
        history.append({name: term.item() for name, term in terms.items()})
    return model.eval().requires_grad_(False), history


def classifier(start, images, labels, recipe):
    return fit(start, lambda model: {"image": F.cross_entropy(model(images), labels)}, recipe)[0]


def class_attention(model, images):
    """The final tokens, and the last block's attention from the class token, as shares among the patches."""
    attention, seen = model.blocks[-1].attn, []
    attention.fused_attn = False
    hook = attention.attn_drop.register_forward_hook(lambda _, inputs, output: seen.append(output))
    tokens = model.forward_features(images)
    hook.remove()
    patches = seen[0][:, :, 0, model.num_prefix_tokens :]
    return tokens, (patches / patches.sum(-1, keepdim=True)).mean(1)


def attention(start, batch, recipe):
    images, paired, has_pair, labels = batch

    def terms_of(model):
        (tokens, maps), (paired_tokens, paired_maps) = class_attention(model, images), class_attention(model, paired)
        sums = {
            "image": F.cross_entropy(model.forward_head(tokens), labels, reduction="sum"),
            "paired": F.cross_entropy(model.forward_head(paired_tokens), labels[has_pair], reduction="sum"),
            "global": (1 - F.cosine_similarity(tokens[has_pair, 0], paired_tokens[:, 0])).sum(),
            "local": LOCAL_WEIGHT * (1 - F.cosine_similarity(maps[has_pair], paired_maps)).sum(),
        }
        return {name: total / len(labels) for name, total in sums.items()}

    return fit(start, terms_of, recipe)


def distill(start, batch, recipe):
    images, paired, has_pair, labels = batch
    taught = (classifier(start, paired, labels[has_pair], recipe)(paired) / TEMPERATURE).softmax(-1)

    def terms_of(model):
        logits = model(images)
        divergence = F.kl_div((logits[has_pair] / TEMPERATURE).log_softmax(-1), taught, reduction="sum")
        return {"image": F.cross_entropy(logits, labels), "distillation": TEMPERATURE**2 * divergence / len(labels)}

    return fit(start, terms_of, recipe)


class Discriminator(torch.nn.Module):
    def __init__(self, weights, prefix_tokens):
        super().__init__()
        self.prefix_tokens = prefix_tokens
        middle, channels = weights["conv1.weight"].shape[:2]
        self.conv1 = torch.nn.Conv2d(channels, middle, 3, stride=2, padding=1)
        self.conv2 = torch.nn.Conv2d(middle, 512, 3, stride=2, padding=1)
        self.fc1 = torch.nn.Linear(weights["fc1.weight"].shape[1], 512)
        self.fc2 = torch.nn.Linear(512, 2)
        self.load_state_dict(weights)

    def forward(self, maps):
        if maps.ndim == 3:
            patches = maps[:, self.prefix_tokens :]
            maps = patches.transpose(1, 2).unflatten(2, (math.isqrt(patches.shape[1]), -1))
        maps = self.conv2(self.conv1(maps).relu()).relu()
        return self.fc2(self.fc1(maps.permute(0, 2, 3, 1).flatten(1)))


def teacher(start, batch, recipe, discriminator):
    images, paired, has_pair, labels = batch
    taught, plain = classifier(start, paired, labels[has_pair], recipe), classifier(start, images, labels, recipe)
    positive, negative = taught.forward_features(paired), plain.forward_features(images[has_pair])
    descent = Descent(discriminator, recipe)

    def against(source, maps):
        return F.cross_entropy(discriminator(maps), torch.full([len(maps)], source), reduction="sum") / len(labels)

    def divergence(target, maps):
        return F.kl_div(taught.forward_head(maps).log_softmax(-1), taught.forward_head(target).softmax(-1), reduction="none").mean()

    def terms_of(model):
        maps = model.forward_features(images)
        own = maps[has_pair]
        descent.step(against(TEACHER, positive) + against(STUDENT, own.detach()))
        hinge = (divergence(positive, own) - divergence(negative, own) + MARGIN).relu()
        return {
            "image": F.cross_entropy(model.forward_head(maps), labels),
            "adversarial": against(TEACHER, own),
            "contrastive": hinge * len(own) / len(labels),
        }

    return fit(start, terms_of, recipe)


def first_discriminator(folder, model):
    with tempfile.TemporaryDirectory() as out:
        command = ["node", FIXTURES.parent.parent / "dist/cli/main.js", "train", folder / "pairs.csv", "--init", folder / "init"]
        subprocess.run([*command, *"--recipe cpc-trans --alignment teacher --epochs 1 --lr 0 --validation 0 --out".split(), out], check=True)
        tensors = load_file(Path(out) / "checkpoint.safetensors")
    own = {name.removeprefix("adversary."): tensor for name, tensor in tensors.items() if name.startswith("adversary.")}
    weights = {name: tensor for name, tensor in own.items() if not name.startswith("optimizer.")}
    return Discriminator(weights, getattr(model, "num_prefix_tokens", 0)).double()


def main():
    case, folder = FIXTURES / "paired-vit", FIXTURES / "objectives"
    start, batch = load_case(case, torch.float64)
    del start.sam
    results = {
        "attention": attention(start, batch, PLAIN),
        "teacher": teacher(start, batch, PLAIN, first_discriminator(case, start)),
        "distill": distill(start, batch, PLAIN),
    }
    folder.mkdir(exist_ok=True)
    for name, (model, _) in results.items():
        save_tensors(folder / f"{name}.safetensors", model.state_dict())
    maps = class_attention(results["attention"][0], batch[0])[1]
    expected = {
        "flags": flags(PLAIN),
        "losses": {name: history for name, (_, history) in results.items()},
        "attentionEntropy": (torch.special.entr(maps).sum(-1).mean() / math.log(maps.shape[1])).item(),
    }
    write_json(folder / "expected.json", expected)


if __name__ == "__main__":
    main()
