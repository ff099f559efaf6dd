import { vit } from "../models/vit/vit.js";

export { architectureOf, parseArchitecture } from "../models/families.js";
export const isViT = ({ name }: { name: string }): boolean => vit.names.includes(name);
