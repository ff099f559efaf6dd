import { hasHeadOf } from "../autograd/cases.js";
import { runOpSuite } from "../autograd/op-suite.js";

runOpSuite("matrix", { core: "matrix", precision: "mixed" }, hasHeadOf(128));
runOpSuite("portable, mixed", { core: "portable", precision: "mixed" }, hasHeadOf(64));
runOpSuite("wide, mixed", { core: "wide", precision: "mixed" }, hasHeadOf(64));
