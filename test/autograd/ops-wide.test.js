import { hasHeadOf } from "./cases.js";
import { runOpSuite } from "./op-suite.js";

runOpSuite("wide, unchecked", { core: "wide", precision: "f32", unchecked: true });
runOpSuite("wide, mixed", { core: "wide", precision: "mixed" }, (testCase) => !hasHeadOf(64)(testCase));
