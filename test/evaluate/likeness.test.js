import { test } from "uvu";
import * as assert from "uvu/assert";
import { appearanceOf } from "#dist/evaluate/appearance.js";
import { distanceFrom, fitGaussian } from "#dist/evaluate/gaussian.js";
import { fitLikeness, traitsOf, unlikenessOf } from "#dist/evaluate/likeness.js";
import { Random } from "#dist/random.js";
import { pictureOf } from "../data/support.js";
import { expectClose } from "../support/expect.js";

const random = new Random("likeness tests");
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

test("the share of new images that are flagged is the one promised, however few were held out", () => {
  const traits = () => ({ features: normals(6), appearance: normals(3) });
  for (const [heldOut, promised] of [
    [9, 0.1],
    [39, 0.05],
    [50, 2 / 51],
  ]) {
    const flagged = many(400, () => {
      const likeness = fitLikeness(many(16, traits), many(heldOut, traits));
      expectClose([likeness.falseAlarms], [promised], 1e-9);
      return many(25, traits).filter((each) => unlikenessOf(likeness, each) > 1).length / 25;
    });
    assert.ok(Math.abs(flagged.reduce((a, b) => a + b) / 400 - promised) < 0.015, `${heldOut} held out`);
  }
});

test("a stray training image cannot be read back from an axis, and does not make its kind usual", () => {
  const traits = () => ({ features: normals(60), appearance: normals(3) });
  const stray = { ...traits(), features: many(60, (at) => (at === 7 ? 100 : 0)) };
  const trained = [stray, ...many(199, traits)];
  const nearest = ({ axes }) => Math.max(...axes.map((axis) => Math.abs(axis[7])));
  const points = trained.map(({ features }) => features);
  assert.ok(nearest(fitGaussian(points, 1e-3)) > 0.99);
  const likeness = fitLikeness(trained, many(39, traits));
  assert.ok(nearest(likeness.features) < 0.6 && unlikenessOf(likeness, stray) > 5);
});

test("images that are all the same, with features of zero, still tell themselves from another", () => {
  const [same, other] = [9, 200].map((level) =>
    traitsOf(
      pictureOf(4, 4, () => [level, 0, 0, 255]),
      [0, 0, 0],
    ),
  );
  const likeness = fitLikeness(Array(40).fill(same), Array(10).fill(same));
  assert.ok(unlikenessOf(likeness, same) <= 1 && unlikenessOf(likeness, other) > 1);
});

test.run();
