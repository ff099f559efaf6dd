import { runOpSuite } from "./op-suite.js";

runOpSuite("wide, unchecked", { core: "wide", precision: "f32", unchecked: true });
