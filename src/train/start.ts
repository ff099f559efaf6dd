export { gatherStart, type Start } from "../models/start.js";
