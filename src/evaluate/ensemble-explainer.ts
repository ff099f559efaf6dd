// Heat maps of models whose probabilities are averaged, as a study's folds are.
import type { Picture } from "../data/dataset.js";
import type { Device } from "../gpu/device.js";
import type { StoredModel } from "../models/stored.js";
import { mean } from "./cases.js";
import { predictedClass, ruleOf, type Rule } from "./decision.js";
import { Explainer, type Explanation } from "./heat-maps.js";
import { meanDecision } from "./operating-point.js";

/** The models have the same classes and architecture. Often there is only one. */
export class EnsembleExplainer {
  private constructor(
    private readonly members: Explainer[],
    readonly classes: string[],
    readonly rule?: Rule,
  ) {}

  static async load(device: Device, models: StoredModel[]): Promise<EnsembleExplainer> {
    const [{ classes }] = models;
    const decision = meanDecision(models.map((model) => model.decision));
    const ensemble = new EnsembleExplainer([], classes, ruleOf({ classes, decision }));
    try {
      for (const model of models) ensemble.members.push(await Explainer.load(device, model));
      return ensemble;
    } catch (error) {
      ensemble.dispose();
      throw error;
    }
  }

  /** The mean probabilities, and the mean of the models' maps for one class: that given, or else the mean's answer. */
  async explain(view: Picture, classIndex?: number): Promise<Explanation> {
    const all: Explanation[] = [];
    for (const member of this.members) all.push(...(await member.explain([view], classIndex)));
    const probabilities = this.classes.map((_, label) => mean(all.map((each) => each.probabilities[label])));
    const explained = classIndex ?? predictedClass({ probabilities, rule: this.rule });
    // A model that was outvoted has explained its own answer, so it is asked again.
    for (const [at, member] of this.members.entries()) {
      const own = classIndex ?? predictedClass({ ...all[at], rule: member.rule });
      if (own !== explained) [all[at]] = await member.explain([view], explained);
    }
    const maps = all[0].maps.map((map, layer) => ({
      ...map,
      values: map.values.map((_, cell) => mean(all.map(({ maps }) => maps[layer].values[cell]))),
    }));
    return { probabilities, maps };
  }

  dispose(): void {
    for (const member of this.members) member.dispose();
  }
}
