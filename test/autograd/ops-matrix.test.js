import { hasHeadOf } from "./cases.js";
import { runOpSuite } from "./op-suite.js";

runOpSuite(
  "matrix",
  { core: "matrix", precision: "mixed", unchecked: true },
  (testCase) => !hasHeadOf(128)(testCase),
);
