import { runOpSuite } from "./op-suite.js";

runOpSuite("portable, at default limits", { core: "portable", precision: "f32", baseline: true });
