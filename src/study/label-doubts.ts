// Which labels are likeliest to be wrong, going by models that never saw them.
//
// The least probable labels are a poor list: hard but rightly labelled images crowd it, and those come in whole groups,
// as with one slide's odd stain. So three kinds of error are weighed apart, and a label is as doubtful as the likeliest:
//   - a slip in one label, where the model and the labels of the rest of its group both speak against it;
//   - a whole group under the wrong label, where the model speaks against all of its images together;
//   - a misfiled image, which took the group of its new neighbours with their label, so only the model can tell.
// How much the model and a group's other labels count is fitted to the data.
import { groupBy } from "../collections.js";
import { mean, sum } from "../evaluate/cases.js";
import { logOf } from "../evaluate/decision.js";
import type { OutOfFold } from "./results.js";

export interface Doubt {
  /** The first variant's, with the first seed. */
  prediction: OutOfFold;
  /** The probability, given all but the label itself, of some other class. */
  doubt: number;
  /** The likeliest class. It is the label's own where the doubt is small. */
  suggested: number;
  /** Whether it is the whole group's label that is in doubt. */
  ofGroup: boolean;
}

/** For one sample, what speaks for each class: the models' log probability, and the class's share of the rest of its group. */
interface Evidence {
  label: number;
  model: number[];
  group: number[];
}

type Weights = [model: number, group: number];

const NEWTON_STEPS = 15;
/** Each group of mixed labels shows that errors here keep their groups, and discounts misfiling, up to this factor. */
const MOST_DISCOUNT = 10;

/** One for each sample, the most doubtful first. All variants and seeds have an equal say. */
export function labelDoubts(predictions: OutOfFold[]): Doubt[] {
  const bySample = [...groupBy(predictions, ({ sample }) => sample).values()];
  const groups = [...groupBy(bySample, ([{ group }]) => group).values()].map((members) => {
    const counts = members[0][0].probabilities.map(
      (_, label) => members.filter(([each]) => each.label === label).length,
    );
    return members.map((all) => ({
      prediction: all[0],
      label: all[0].label,
      model: meanByClass(all.map(({ probabilities }) => probabilities.map(logOf))),
      group: counts.map((count, label) => (count - Number(label === all[0].label)) / members.length),
    }));
  });
  const alone = ({ label, model }: Evidence): Evidence => ({ label, model, group: model.map(() => 0) });
  const [withGroup, withoutGroup] = [groups.flat(), groups.flat().map(alone)].map(fitWeights);

  const mixed = groups.filter((members) => members.some(({ label }) => label !== members[0].label));
  const discount = Math.min(1 + mixed.length, MOST_DISCOUNT);

  const doubts = groups.flatMap((members) =>
    [...groupBy(members, ({ label }) => label)].flatMap(([label, alike]) => {
      const model = meanByClass(alike.map((each) => each.model));
      const together = probabilitiesOf(alone({ ...alike[0], model }), withoutGroup);
      return alike.map((each): Doubt => {
        const [likeliest] = [
          { shares: probabilitiesOf(each, withGroup), factor: 1 },
          { shares: probabilitiesOf(alone(each), withoutGroup), factor: discount },
          { shares: together, factor: 1 },
        ].sort((a, b) => a.factor * a.shares[label] - b.factor * b.shares[label]);
        const { shares, factor } = likeliest;
        return {
          prediction: each.prediction,
          doubt: 1 - factor * shares[label],
          suggested: shares.indexOf(Math.max(...shares)),
          ofGroup: shares === together && alike.length > 1,
        };
      });
    }),
  );
  return doubts.sort((a, b) => b.doubt - a.doubt || a.prediction.sample - b.prediction.sample);
}

function meanByClass(rows: number[][]): number[] {
  return rows[0].map((_, label) => mean(rows.map((row) => row[label])));
}

function probabilitiesOf({ model, group }: Evidence, weights: Weights): number[] {
  const logits = model.map((value, label) => weights[0] * value + weights[1] * group[label]);
  const top = Math.max(...logits);
  const powers = logits.map((logit) => Math.exp(logit - top));
  const total = sum(powers);
  return powers.map((power) => power / total);
}

/** A conditional logistic regression of the labels on the evidence, by Newton's method, with a unit normal prior. */
function fitWeights(all: Evidence[]): Weights {
  let weights: Weights = [0, 0];
  for (let step = 0; step < NEWTON_STEPS; step++) {
    const gradient = [-weights[0], -weights[1]];
    let [modelSpread, groupSpread, shared] = [1, 1, 0];
    for (const evidence of all) {
      const shares = probabilitiesOf(evidence, weights);
      const expected = (values: number[]): number => sum(values.map((value, label) => shares[label] * value));
      const [model, group] = [evidence.model, evidence.group].map((values) => {
        const centre = expected(values);
        return values.map((value) => value - centre);
      });
      gradient[0] += model[evidence.label];
      gradient[1] += group[evidence.label];
      modelSpread += expected(model.map((value) => value ** 2));
      groupSpread += expected(group.map((value) => value ** 2));
      shared += expected(model.map((value, label) => value * group[label]));
    }
    const determinant = modelSpread * groupSpread - shared ** 2;
    weights = [
      weights[0] + (groupSpread * gradient[0] - shared * gradient[1]) / determinant,
      weights[1] + (modelSpread * gradient[1] - shared * gradient[0]) / determinant,
    ];
  }
  // A model that does worse than chance is no witness, and must not be read backwards.
  return [Math.max(weights[0], 0), weights[1]];
}
