// How a report writes numbers and lists.
import type { Interval } from "../evaluate/intervals.js";
import type { MetricName } from "../evaluate/scores.js";

export { listed } from "../phrases.js";

/** The others are shares of cases, and are written as percentages. */
const DECIMALS: MetricName[] = ["auc", "f1", "calibrationError", "loss"];

export function isPercentage(metric: MetricName): boolean {
  return !DECIMALS.includes(metric);
}

/** Without a unit. */
export function digitsOf(metric: MetricName, value: number): string {
  const digits = isPercentage(metric) ? (100 * value).toFixed(1) : value.toFixed(3);
  return digits.replace(/^-/, Number(digits) === 0 ? "" : "−");
}

export function scoreText(metric: MetricName, value: number | null): string {
  return value === null ? "n/a" : digitsOf(metric, value) + (isPercentage(metric) ? "%" : "");
}

/** A difference of percentages is in points. */
export function differenceText(metric: MetricName, value: number | null): string {
  if (value === null) return "n/a";
  const digits = digitsOf(metric, value);
  return `${Number(digits) > 0 ? "+" : ""}${digits}${isPercentage(metric) ? " points" : ""}`;
}

export function intervalText(metric: MetricName, interval: Interval): string {
  return interval.map((end) => digitsOf(metric, end)).join(" to ");
}

export function withInterval(metric: MetricName, text: string, interval: Interval | null): string {
  return interval ? `${text} (95% CI ${intervalText(metric, interval)})` : text;
}

/** A mean of counts over seeds need not be whole. */
export function countText(count: number): string {
  return String(Number(count.toFixed(1)));
}

export function percent(share: number): string {
  return `${Number((100 * share).toFixed(1))}%`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
