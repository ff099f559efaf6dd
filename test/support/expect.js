import * as assert from "uvu/assert";

/** The message of the error that `work` throws. */
export async function failureOf(work) {
  try {
    await work();
  } catch (error) {
    return error.message;
  }
  assert.unreachable("nothing was thrown");
}

/** What a promise rejects with. */
export const errorOf = (promise) =>
  promise.then(
    () => assert.unreachable("nothing was thrown"),
    (error) => error,
  );

export const norm = (values) => Math.sqrt(values.reduce((sum, value) => sum + value * value, 0));

export const distance = (a, b) => norm(Array.from(a, (value, at) => value - b[at]));

/** Each value is within `tolerance` of the one expected. */
export function expectClose(actual, expected, tolerance, what = "the values") {
  assert.is(actual.length, expected.length, `${what}: how many`);
  for (const [at, value] of expected.entries()) {
    assert.ok(
      Math.abs(actual[at] - value) <= tolerance,
      `${what}: at ${at}, ${actual[at]} should be ${value}`,
    );
  }
}
