"""Writes test/fixtures/metrics.json: seeded synthetic predictions, and scikit-learn's metrics of them."""

import json
import warnings
from pathlib import Path

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.calibration import calibration_curve

random = np.random.default_rng(0)


def predictions(count, classes, present=None, predicted=None, steps=2**12):
    """Probabilities are multiples of 1 / steps, so few steps make ties."""
    labels = random.choice(present or classes, count)
    leaning = random.random((count, classes)) ** 3 + 0.4 * np.eye(classes)[labels]
    leaning[:, predicted or classes :] *= 1e-2
    leaning /= leaning.sum(1, keepdims=True)
    shares = np.array([random.multinomial(steps - classes, row) + 1 for row in leaning])
    return labels, shares / steps


def score(labels, probabilities):
    classes = list(range(probabilities.shape[1]))
    guesses, confidence = probabilities.argmax(1), probabilities.max(1)

    def against_rest(label):
        truth, called = labels == label, guesses == label
        options = dict(y_true=truth, y_pred=called, zero_division=np.nan)
        both = 0 < truth.sum() < len(truth)
        return {
            "sensitivity": metrics.recall_score(**options),
            "specificity": metrics.recall_score(**options, pos_label=False),
            "precision": metrics.precision_score(**options),
            "npv": metrics.precision_score(**options, pos_label=False),
            "f1": metrics.f1_score(**options),
            "auc": metrics.roc_auc_score(truth, probabilities[:, label]) if both else np.nan,
        }

    def roc(label):
        if not 0 < (labels == label).sum() < len(labels):
            return []
        rates = metrics.roc_curve(labels == label, probabilities[:, label], drop_intermediate=False)
        return np.stack(rates[:2], 1).tolist()

    per_class = [against_rest(label) for label in classes]
    accuracy, mean_confidence = calibration_curve(guesses == labels, confidence, n_bins=10)
    sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], confidence))
    majority = np.full_like(labels, np.bincount(labels).argmax())
    return {
        "scores": {
            "accuracy": metrics.accuracy_score(labels, guesses),
            "majorityBaseline": metrics.accuracy_score(labels, majority),
            "balancedAccuracy": metrics.balanced_accuracy_score(labels, guesses),
            **{name: np.mean([each[name] for each in per_class]) for name in per_class[0]},
            "calibrationError": np.average(abs(accuracy - mean_confidence), weights=sizes[sizes > 0]),
            "loss": metrics.log_loss(labels, probabilities, labels=classes),
        },
        "perClass": per_class,
        "confusion": metrics.confusion_matrix(labels, guesses, labels=classes).tolist(),
        "roc": [roc(label) for label in classes],
        "calibration": np.stack([mean_confidence, accuracy], 1).tolist(),
    }


def case(name, labels, probabilities):
    groups = random.integers(0, 12, len(labels))
    units = sorted(set(zip(groups, labels)))
    means = np.array([probabilities[(groups == group) & (labels == label)].mean(0) for group, label in units])
    return {
        "name": name,
        "labels": labels.tolist(),
        "groups": groups.tolist(),
        "probabilities": probabilities.tolist(),
        "byImage": score(labels, probabilities),
        "byGroup": score(np.array([label for _, label in units]), means),
    }


warnings.simplefilter("ignore")
cases = [
    case("two classes", *predictions(40, 2)),
    case("four classes", *predictions(40, 4)),
    case("ties between samples and between classes", *predictions(40, 3, steps=8)),
    case("every score tied", random.choice(2, 10), np.full((10, 2), 0.5)),
    case("a class missing from the data", *predictions(30, 3, present=2)),
    case("a class never predicted", *predictions(30, 3, predicted=2)),
    case("a class missing from both", *predictions(30, 3, present=2, predicted=2)),
    case("one class in the data", *predictions(10, 2, present=1)),
]
text = json.dumps({"scikitLearn": sklearn.__version__, "cases": cases}, separators=(",", ":"))
(Path(__file__).parent.parent / "fixtures" / "metrics.json").write_text(text.replace("NaN", "null") + "\n")
