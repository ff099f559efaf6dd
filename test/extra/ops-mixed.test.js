import { hasHeadOf } from "../autograd/cases.js";
import { runOpSuite } from "../autograd/op-suite.js";

runOpSuite(
  "portable, mixed and unchecked",
  { core: "portable", precision: "mixed", unchecked: true },
  (testCase) => !hasHeadOf(64)(testCase),
);
runOpSuite(
  "matrix",
  { core: "matrix", precision: "mixed", unchecked: true },
  (testCase) => !hasHeadOf(128)(testCase),
);
runOpSuite("wide, mixed", { core: "wide", precision: "mixed" }, (testCase) => !hasHeadOf(64)(testCase));
