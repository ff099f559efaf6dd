import { test } from "uvu";
import * as assert from "uvu/assert";
import { appearanceOf } from "#dist/evaluate/out-of-distribution/appearance.js";
import { fitOutOfDistribution, shareBelow } from "#dist/evaluate/out-of-distribution/fit.js";
import { distanceFrom, fitGaussian, fitWithoutStrays } from "#dist/evaluate/out-of-distribution/gaussian.js";
import { outOfDistributionScore } from "#dist/evaluate/out-of-distribution/score.js";
import { ShiftTest } from "#dist/evaluate/out-of-distribution/shift.js";
import { Random } from "#dist/random.js";
import { pictureOf } from "../data/support.js";
import { expectClose } from "../support/expect.js";

const random = new Random("out-of-distribution tests");
const many = (length, make) => Array.from({ length }, (_, at) => make(at));
const normals = (length) => many(length, () => random.normal());

test("a distance is Mahalanobis's, by the inverse of the points' covariance", () => {
  const points = many(200, () => normals(2)).map(([a, b]) => [5 + 3 * a, 2 * a + b]);
  const mean = (of) => points.reduce((total, point) => total + of(point), 0) / points.length;
  const [mx, my] = [mean(([x]) => x), mean(([, y]) => y)];
  const xx = mean(([x]) => (x - mx) ** 2);
  const xy = mean(([x, y]) => (x - mx) * (y - my));
  const yy = mean(([, y]) => (y - my) ** 2);
  const expected = ([x, y]) =>
    Math.sqrt((yy * (x - mx) ** 2 - 2 * xy * (x - mx) * (y - my) + xx * (y - my) ** 2) / (xx * yy - xy ** 2));
  const [gaussian, probes] = [fitGaussian(points, 2e-3), many(10, () => normals(2))];
  expectClose(
    probes.map((point) => distanceFrom(gaussian, point)),
    probes.map(expected),
    1e-3,
  );
});

test("the widest direction is the first axis, and those with no axis share the rest of the variance", () => {
  const points = many(2000, () => normals(60).map((value, at) => value * (at === 7 ? 10 : 1)));
  const { axes, variances, otherVariance } = fitGaussian(points, 2e-3);
  assert.ok(axes.length === 32 && Math.abs(axes[0][7]) > 0.99 && Math.abs(variances[0] - 100) < 10);
  assert.ok(otherVariance > 0.8 && otherVariance < 1);
});

test("a picture's appearance, worked by hand", () => {
  const stripes = pictureOf(4, 4, (x) => (x % 2 ? [90, 60, 0, 255] : [0, 0, 0, 255]));
  expectClose(appearanceOf(stripes), [45 / 64, 30 / 64, 0, ...[25, 15, 30, 25, 0].map(Math.log1p), 0], 1e-9);
  assert.equal(appearanceOf(pictureOf(4, 4, () => [64, 64, 64, 255])), [1, 1, 1, 0, 0, 0, 0, 0, 4]);
});

function imagesOf(patients, { frames = 1, offset = 0, name = "p" } = {}) {
  return many(patients, (patient) => {
    const [own, look] = [normals(20), normals(4)];
    return many(frames, () => ({
      group: `${name}${patient}`,
      traits: {
        appearance: look.map((value) => value + 0.3 * random.normal() + offset),
        "early 1": own.map((value) => value + 0.3 * random.normal() + offset),
      },
    }));
  }).flat();
}

const scoresOf = (statistics, images) =>
  images.map(({ traits }) => outOfDistributionScore(statistics, traits));
const average = (values) => values.reduce((a, b) => a + b) / values.length;

test("under 1 in 20 new images is flagged, and the statistics do not tell their own images from those", () => {
  const fits = many(6, () => {
    const [own, fresh] = [imagesOf(120, { frames: 2 }), imagesOf(300)];
    const statistics = fitOutOfDistribution(own);
    const [seen, unseen] = [own, fresh].map((images) => scoresOf(statistics, images));
    return [average(unseen.map((score) => score > 1)), shareBelow(seen, unseen)];
  });
  const [falseAlarms, membership] = [0, 1].map((at) => average(fits.map((fit) => fit[at])));
  assert.ok(falseAlarms > 0.01 && falseAlarms < 0.05, `${falseAlarms} are flagged`);
  assert.ok(membership < 0.58, `an AUC of ${membership}`);
});

test("only many patients give a layer axes, and those keep the same promises", () => {
  assert.equal(fitOutOfDistribution(imagesOf(120)).spreads["early 1"].axes, []);
  const [own, fresh] = [imagesOf(500), imagesOf(2000)];
  const statistics = fitOutOfDistribution(own);
  const [seen, unseen] = [own, fresh].map((images) => scoresOf(statistics, images));
  assert.is(statistics.spreads["early 1"].axes.length, 2);
  assert.ok(average(unseen.map((score) => score > 1)) < 0.05 && shareBelow(seen, unseen) < 0.58);
});

test("there are no statistics for too few patients, however many frames they have", () => {
  assert.is(fitOutOfDistribution(imagesOf(59, { frames: 4 })), undefined);
});

test("nor are there any where they would give their images away", () => {
  const images = many(60, (at) => ({ group: String(at), traits: { appearance: normals(40) } }));
  assert.is(fitOutOfDistribution(images), undefined);
});

test("a set has shifted when its images all lie a little further out, and one odd patient is no shift", () => {
  const statistics = fitOutOfDistribution(imagesOf(200));
  const judged = (images) => {
    const shift = new ShiftTest(statistics);
    scoresOf(statistics, images).forEach((score, at) => shift.add(score, images[at].group));
    return shift.result();
  };
  const { shifted, unlikeImages } = judged(imagesOf(100, { offset: 0.6 }));
  assert.ok(shifted && unlikeImages < 50);
  assert.ok(many(100, () => judged(imagesOf(10)).shifted).filter(Boolean).length <= 5);
  assert.not.ok(judged([...imagesOf(30), ...imagesOf(1, { frames: 200, offset: 5, name: "odd" })]).shifted);
});

test("a stray point cannot be read back from an axis, and does not make its kind usual", () => {
  const stray = many(60, (at) => (at === 7 ? 100 : 0));
  const points = [stray, ...many(199, () => normals(60))];
  const nearest = ({ axes }) => Math.max(...axes.map((axis) => Math.abs(axis[7])));
  assert.ok(nearest(fitGaussian(points, 1e-3)) > 0.99);
  const gaussian = fitWithoutStrays(points, 1e-3);
  assert.ok(nearest(gaussian) < 0.6 && distanceFrom(gaussian, stray) > 50);
});

test("images that are all the same, with features of zero, still tell themselves from another", () => {
  const [same, other] = [9, 200].map((level) => ({
    appearance: appearanceOf(pictureOf(4, 4, () => [level, 0, 0, 255])),
    "early 1": [0, 0, 0],
  }));
  const statistics = fitOutOfDistribution(many(60, (at) => ({ traits: same, group: String(at) })));
  assert.ok(outOfDistributionScore(statistics, same) <= 1 && outOfDistributionScore(statistics, other) > 1);
});

test.run();
