import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

// A folder of src/ imports only from those before it. Those before node/ also run in a browser.
const layers = [
  "gpu",
  "autograd",
  "nn",
  "models",
  "data",
  "evaluate",
  "train",
  "study",
  "records",
  "report",
  "workflows",
  "node",
  "cli",
];
const nodeOnly = ["node:*", "webgpu", "sharp", "pngjs", "@huggingface/hub"];

const layerRules = layers.map((layer, index) => {
  const portable = index < layers.indexOf("node");
  const later = layers.slice(index + 1).map((name) => `../**/${name}/*`);
  const forbidden = [...later, ...(portable ? nodeOnly : [])];
  return {
    files: [`src/${layer}/**`],
    rules: {
      "no-restricted-imports": ["error", { patterns: forbidden }],
      "no-restricted-globals": ["error", ...(portable ? ["process", "Buffer"] : [])],
    },
  };
});

export default ts.config(
  { ignores: ["dist", "runs", "**/node_modules"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, GPUBufferUsage: "readonly", GPUMapMode: "readonly" } } },
  {
    files: ["{src,demo}/**/*.{ts,tsx}"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  ...layerRules,
  // A model's config.json is migrated as it is read, by a file that imports nothing.
  { files: ["src/models/io/timm-config.ts"], rules: { "no-restricted-imports": "off" } },
  // These hand functions to a browser.
  { files: ["test/extra/browser/**"], languageOptions: { globals: globals.browser } },
);
