"""Writes test/fixtures/decisions.json: seeded synthetic predictions, and their calibration, temperature,
thresholds and exact intervals according to scikit-learn, SciPy and statsmodels."""

import json
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from statsmodels.stats.proportion import proportion_confint

random = np.random.default_rng(0)
POSITIVE = 1


def calibration(truth, probability):
    odds, family = special.logit(probability), sm.families.Binomial()
    observed, predicted = calibration_curve(truth, probability, n_bins=10)
    return {
        "brier": metrics.brier_score_loss(truth, probability),
        "slope": sm.GLM(truth, sm.add_constant(odds), family).fit(tol=1e-13).params[1],
        "intercept": sm.GLM(truth, np.ones_like(odds), family, offset=odds).fit(tol=1e-13).params[0],
        "curve": np.stack([predicted, observed], 1).tolist(),
    }


def operating_points(truth, probability):
    """Sensitivity and specificity at the point of the ROC curve that each rule picks."""
    false, true, _ = metrics.roc_curve(truth, probability, drop_intermediate=False)
    points = list(zip(true, 1 - false))

    def needed(count, target):
        """The least rate on the cases at which the target holds with 90% confidence, by Clopper and Pearson."""
        return min(hits for hits in range(1, count + 1) if stats.beta.ppf(0.1, hits, count - hits + 1) >= target) / count - 1e-9

    return {
        "sensitivity=0.8": max((p for p in points if p[0] >= needed(truth.sum(), 0.8)), key=lambda p: p[::-1]),
        "specificity=0.8": max(p for p in points if p[1] >= needed((1 - truth).sum(), 0.8)),
        "youden": points[np.argmax(np.round(true - false, 12))],
        "0.3": [metrics.recall_score(truth, probability >= 0.3, pos_label=side) for side in (1, 0)],
    }


def case(name, count, classes, sharpness, bias):
    labels = random.choice(classes, count)
    logits = sharpness * (random.normal(size=(count, classes)) + 1.5 * np.eye(classes)[labels])
    logits = np.round(logits + bias * np.eye(classes)[POSITIVE], 1)
    probabilities = special.softmax(logits, 1)
    prior = stats.norm(0, 0.7)
    loss = lambda t: metrics.log_loss(labels, special.softmax(logits / t, 1), normalize=False) - prior.logpdf(np.log(t))
    temperature = optimize.minimize_scalar(loss, bounds=(0.1, 10), options={"xatol": 1e-9}).x
    weights = np.arange(1, classes + 1) ** 2
    tempered = special.softmax(logits / temperature, 1)[:, POSITIVE].round(12)
    return {
        "name": name,
        "labels": labels.tolist(),
        "logits": logits.tolist(),
        "brier": metrics.brier_score_loss(labels, probabilities),
        "perClass": [calibration(1 * (labels == c), probabilities[:, c]) for c in range(classes)],
        "temperature": temperature,
        "operatingPoints": operating_points(1 * (labels == POSITIVE), tempered),
        "classWeights": weights.tolist(),
        "weightedLoss": metrics.log_loss(labels, probabilities, sample_weight=weights[labels]),
    }


cases = [
    case("overconfident", 80, 2, 3, 0.33),
    case("underconfident and biased", 80, 2, 0.7, -1.53),
    case("three classes", 80, 3, 2, 1),
]
counts = [(9, 9), (0, 8), (8, 8), (0, 15), (5, 8), (29, 30)]
exact = [[right, count, *proportion_confint(right, count, method="beta")] for right, count in counts]
text = json.dumps({"cases": cases, "exactIntervals": exact}, separators=(",", ":"))
(Path(__file__).parent.parent / "fixtures" / "decisions.json").write_text(text + "\n")
