import { fileURLToPath } from "node:url";
import ts from "typescript";
import { test } from "uvu";
import * as assert from "uvu/assert";

const source = fileURLToPath(new URL("../../src/", import.meta.url));
const entries = ["index.ts", "node/index.ts"].map((file) => source + file);
const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, strict: true });
const checker = program.getTypeChecker();
const original = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

function exportsOf(module) {
  const symbols = checker.getExportsOfModule(module).map(original);
  return symbols.flatMap((symbol) => (symbol.flags & ts.SymbolFlags.Module ? exportsOf(symbol) : symbol));
}

const isHidden = (node) =>
  ts.isBlock(node) ||
  ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private ||
  ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal");

/** Our own types that a declaration's parameters, results and public members name. */
function namedBy(node, inSignature = false) {
  if (isHidden(node)) return [];
  const symbol =
    inSignature && ts.isTypeReferenceNode(node) && original(checker.getSymbolAtLocation(node.typeName));
  const isOurs =
    symbol &&
    !(symbol.flags & ts.SymbolFlags.TypeParameter) &&
    symbol.declarations?.[0].getSourceFile().fileName.startsWith(source);
  const found = isOurs ? [symbol] : [];
  ts.forEachChild(node, (child) => {
    found.push(...namedBy(child, inSignature || ts.isFunctionLike(node) || ts.isClassElement(node)));
  });
  return found;
}

test("every type that an exported signature names is exported", () => {
  const exported = entries.flatMap((file) =>
    exportsOf(checker.getSymbolAtLocation(program.getSourceFile(file))),
  );
  assert.ok(exported.length > 50);
  const missing = exported
    .flatMap(({ declarations }) => declarations.flatMap((declaration) => namedBy(declaration)))
    .filter((symbol) => !exported.includes(symbol))
    .map(
      ({ name, declarations }) =>
        `${name} of ${declarations[0].getSourceFile().fileName.slice(source.length)}`,
    );
  assert.equal([...new Set(missing)], []);
});

test.run();
