import { hasHeadOf } from "./cases.js";
import { runOpSuite } from "./op-suite.js";

runOpSuite("portable, at default limits", { core: "portable", precision: "f32", baseline: true });
runOpSuite(
  "portable, mixed and unchecked",
  { core: "portable", precision: "mixed", unchecked: true },
  (testCase) => !hasHeadOf(64)(testCase),
);
