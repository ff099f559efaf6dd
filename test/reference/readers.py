"""Makes test/fixtures/readers.json: made-up predictions and readers, with what scikit-learn says of them."""

import json
from pathlib import Path

import numpy as np
from sklearn.metrics import accuracy_score, cohen_kappa_score, precision_score, recall_score, roc_auc_score

random = np.random.default_rng(0)
count = 90
label = np.arange(count) % 3
fold = 1 + (np.arange(count) // 3) % 3
logits = random.normal(size=(count, 3)) + 1.5 * np.eye(3)[label]
probabilities = (np.exp(logits) / np.exp(logits).sum(1, keepdims=True)).round(4)
model = probabilities.argmax(1)
# An answer of -1 is a missing one.
senior, junior = (np.where(random.random(count) < skill, label, random.integers(0, 3, count)) for skill in (0.8, 0.5))
junior[random.random(count) < 0.2] = -1
score = np.round(random.normal(size=count) + 1.2 * (label == 2))
answered = junior >= 0


def scores(truth, answers):
    found, called = truth == 2, answers == 2
    return [
        accuracy_score(truth, answers),
        recall_score(found, called),
        recall_score(~found, ~called),
        precision_score(found, called),
        precision_score(~found, ~called),
        cohen_kappa_score(truth, answers),
    ]


def within_folds(values):
    return np.mean([roc_auc_score(label[fold == each] == 2, values[fold == each]) for each in (1, 2, 3)])


def kappa_error(first, second):
    """The large-sample standard error of Fleiss, Cohen and Everitt (1969)."""
    shares = np.histogram2d(first, second, bins=3)[0] / len(first)
    rows, columns, kappa = shares.sum(1), shares.sum(0), cohen_kappa_score(first, second)
    chance = rows @ columns
    spread = (shares * (np.eye(3) - (columns[:, None] + rows) * (1 - kappa)) ** 2).sum()
    return np.sqrt((spread - (kappa - chance * (1 - kappa)) ** 2) / len(first)) / (1 - chance)


fixture = {
    "rows": [list(row) for row in zip(*(each.tolist() for each in (fold, label, probabilities, senior, junior, score)))],
    "senior": [scores(label, model), scores(label, senior)],
    "junior": [scores(label[answered], model[answered]), scores(label[answered], junior[answered])],
    "cut": [scores(2 * (label == 2), 2 * (model == 2)), scores(2 * (label == 2), 2 * (score >= 1))],
    "score": [[within_folds(probabilities[:, 2])], [within_folds(score)]],
    "agreement": {
        "senior and model": cohen_kappa_score(senior, model),
        "senior and junior": cohen_kappa_score(senior[answered], junior[answered]),
        "junior and score>=1": cohen_kappa_score(junior[answered] == 2, score[answered] >= 1),
    },
    "kappaError": kappa_error(senior, model),
}
(Path(__file__).parent.parent / "fixtures" / "readers.json").write_text(json.dumps(fixture) + "\n")
