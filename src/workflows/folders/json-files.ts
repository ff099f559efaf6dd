import { decodeJson } from "../../models/io/json.js";
import type { Storage } from "../platform.js";

export async function readJson(storage: Storage, file: string): Promise<unknown> {
  return decodeJson(await storage.read(file), file);
}

export function writeJson(storage: Storage, file: string, value: unknown): Promise<void> {
  return storage.write(file, jsonText(value));
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
