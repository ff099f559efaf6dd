"""Makes test/fixtures/bags.json: the pooling heads' losses, and the clinical values' regressions, in float64.

    python test/reference/bags.py

The features and the first weights are waves that test/train/bags.test.js computes too. Which bags share a step of the
attention head is read from the built package, and all else is computed here.
"""

import json
import math
import subprocess
from pathlib import Path

import torch
import torch.nn.functional as F

torch.set_default_dtype(torch.float64)
ROOT = Path(__file__).resolve().parents[2]
SIZES = [5, 1, 17, 9, 30, 3, 12, 7, 21, 2, 14, 6]
WIDTH, CLASSES, EPOCHS, LR, DECAY = 10, 3, 4, 0.01, 0.1
LABELS = torch.arange(len(SIZES)) % CLASSES
WEIGHTS = torch.tensor([1.0, 0.5, 2.0])[LABELS]
FOLDS = 1 + torch.arange(len(SIZES)) % 2


def wave(key, *shape):
    at = torch.arange(math.prod(shape), dtype=torch.float64)
    return torch.sin(key + at * (0.7 + 0.013 * at)).float().double().reshape(shape)


BAGS = [wave(at, size, WIDTH) + (torch.arange(WIDTH) == LABELS[at]) for at, size in enumerate(SIZES)]


def cosine(lr, done):
    return lr * (1 + math.cos(math.pi * done)) / 2


def descend(optimizer, loss, lr):
    optimizer.param_groups[0]["lr"] = lr
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def regression(x, penalty, used):
    shares = WEIGHTS * used / (WEIGHTS * used).sum()
    width = x.shape[1]
    weight = torch.zeros(CLASSES, width, requires_grad=True)
    bias = (1e-6 + torch.zeros(CLASSES).index_add(0, LABELS, shares)).log().requires_grad_()
    optimizer, losses = torch.optim.Adam([weight, bias]), []
    for step in range(10 * EPOCHS):
        loss = (shares * F.cross_entropy(F.linear(x, weight, bias), LABELS, reduction="none")).sum()
        losses.append(loss.item())
        descend(optimizer, loss + penalty / 2 * weight.square().sum(), cosine(0.2 / width**0.5, step / (10 * EPOCHS)))
    return losses[9::10], F.linear(x, weight, bias).detach()


def standardised(bag):
    mean, square = (torch.stack([(each**power).mean(0) for each in BAGS]).mean(0) for power in (1, 2))
    return (bag - mean) / (square - mean**2 + 1e-5).sqrt()


def mean_and_variance(bag):
    z = standardised(bag)
    return torch.cat([z.mean(0), z.var(0) if len(z) > 1 else torch.full([WIDTH], math.nan)])


def linear_head(pool):
    x = torch.stack([pool(bag) for bag in BAGS])
    x = torch.where(x.isnan(), x.nanmean(0), x)
    x = (x - x.mean(0)) / (x.var(0, correction=0) + 1e-5).sqrt()

    def held_out_loss(penalty):
        first, second = (regression(x, penalty, FOLDS != fold)[1] for fold in (1, 2))
        logits = torch.where((FOLDS == 1)[:, None], first, second)
        return (WEIGHTS * F.cross_entropy(logits, LABELS, reduction="none")).sum()

    penalty = min((x.shape[1] / (variance * len(BAGS)) for variance in (0.25, 1, 4, 16, 64)), key=held_out_loss)
    losses, logits = regression(x, penalty, FOLDS > 0)
    return {"penalty": penalty, "losses": losses, "logits": logits.flatten().tolist()}


def steps_of_attention():
    script = f"""
        import {{ stepsOf }} from "#dist/train/bags/attention-head.js";
        const bags = {SIZES}.map((size, at) => ({{ at, bag: {{ size }} }}));
        const epochs = Array.from({{ length: {EPOCHS} }}, (_, epoch) => stepsOf(bags, 0, epoch));
        console.log(JSON.stringify(epochs.map((steps) => steps.map((step) => step.map(({{ at }}) => at)))));"""
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=ROOT))


def attention_head():
    layers = [torch.nn.Linear(*sizes) for sizes in [(WIDTH, 64), (64, 32), (64, 32), (32, 1), (64, CLASSES)]]
    parameters = [each for layer in layers for each in layer.parameters()]
    for at, each in enumerate(parameters):
        each.data = 0.25 * wave(100 + at, *each.shape)
    project, attend, gate, score, classifier = layers

    def logits_of(bag):
        h = project(standardised(bag)).relu()
        return classifier((score(attend(h).tanh() * gate(h).sigmoid()).softmax(0) * h).sum(0))

    optimizer, losses = torch.optim.AdamW(parameters, weight_decay=DECAY), []
    for epoch, steps in enumerate(steps_of_attention()):
        losses.append(0)
        for at, members in enumerate(steps):
            each = F.cross_entropy(torch.stack([logits_of(BAGS[bag]) for bag in members]), LABELS[members], reduction="none")
            loss = (each * WEIGHTS[members]).sum() / (WEIGHTS.sum() / len(steps))
            losses[-1] += loss.item() / len(steps)
            descend(optimizer, loss, cosine(LR, (epoch + at / len(steps)) / EPOCHS))
    return {"losses": losses, "logits": torch.cat([logits_of(bag) for bag in BAGS]).tolist()}


def minimum(loss_of, start):
    point = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([point], max_iter=2000, tolerance_grad=1e-12, tolerance_change=0, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        loss = loss_of(point)
        loss.backward()
        return loss

    optimizer.step(closure)
    return point.detach()


def covariates(count=36):
    """A skewed number with gaps, and a category. Each half of the patients is held out in turn."""
    at = torch.arange(count)
    labels, sexes, parts = at % CLASSES, F.one_hot((at % 5 < 2).long()).double(), at % 2
    counts = (1.5 * wave(7, count) ** 3 + 0.3 * labels + 3 * (at % 12 < 2)).exp().round(decimals=3)
    missing = at % 7 == 0
    images = (wave(9, count, CLASSES) + F.one_hot(labels)).softmax(1)

    def values_from(used):
        scaled = torch.asinh(counts / (counts[used & ~missing].log().mean().exp() / 10))
        known = scaled[used & ~missing]
        z = torch.where(missing, 0, (scaled - known.mean()) / known.std(correction=0))
        x = torch.column_stack([torch.ones(count), z, missing, sexes - sexes[used].mean(0)])
        precisions = torch.tensor([1e-4, 1, 1, 1, 1])
        loss = lambda w: F.cross_entropy(x[used] @ w.T, labels[used], reduction="sum") + (precisions * w**2).sum() / 2
        return (x @ minimum(loss, torch.zeros(CLASSES, 5)).T).softmax(1)

    held_out = torch.where((parts == 0)[:, None], values_from(parts != 0), values_from(parts != 1))
    join = lambda c, values: c[0] * images.log() + c[1] * values.log() + c[2:]
    prior = torch.tensor([1.0, 1, 0, 0, 0])
    loss = lambda c: F.cross_entropy(join(c, held_out), labels, reduction="sum") + (c - prior).square().sum() / 2
    values = values_from(at >= 0)
    return {
        "counts": [None if gap else value for gap, value in zip(missing.tolist(), counts.tolist())],
        "values": values.flatten().tolist(),
        "both": join(minimum(loss, prior), values).softmax(1).flatten().tolist(),
    }


results = {
    "mean": linear_head(lambda bag: bag.mean(0)),
    "mean-variance": linear_head(mean_and_variance),
    "max": linear_head(lambda bag: bag.amax(0)),
    "attention": attention_head(),
    "covariates": covariates(),
}
rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 7))
(ROOT / "test/fixtures/bags.json").write_text(json.dumps(rounded) + "\n")
