import { Markup } from "./html.js";

export const STYLE: Markup = new Markup(`
body { max-width: 960px; margin: 2.5rem auto; padding: 0 1.25rem; background: white; color: #222;
  font: 15px/1.5 Helvetica, Arial, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 1.9rem; line-height: 1.2; }
h2 { margin: 2.4rem 0 0.6rem; padding-bottom: 0.25rem; border-bottom: 1px solid #ccc; font-size: 1.25rem; }
h3 { margin: 1.4rem 0 0.3rem; font-size: 1rem; }
h2, h3 { break-after: avoid; }
p, ul { margin: 0.5rem 0; }
ul { padding-left: 1.3rem; }
a { color: #0b5a94; }
nav { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin-top: 0.8rem; font-size: 0.9rem; }
small { display: block; color: #595959; font-size: 0.78rem; font-weight: normal; line-height: 1.35; }
.quiet, figcaption, footer { color: #595959; font-size: 0.87rem; }
footer { margin-top: 2.5rem; }
.notice, .caution { margin: 0.9rem 0; padding: 0.15rem 0.9rem; border-left: 4px solid #0072b2; background: #f1f6fa;
  font-size: 0.9rem; }
.caution { border-color: #e69f00; background: #fdf6e6; }

figure { margin: 1.2rem 0 1.8rem; break-inside: avoid; }
.panels { display: flex; flex-wrap: wrap; overflow-x: auto; }
.panels > svg { flex: none; width: clamp(var(--least), 100%, var(--width)); height: auto; break-inside: avoid; }
.legend { display: flex; flex-wrap: wrap; gap: 0 0.8rem; font-size: 0.8rem; }
.legend svg { vertical-align: middle; }
figcaption { margin-block: 0.4rem; }
figcaption strong { color: #222; }

.scrolls { overflow-x: auto; }
.scrolls + .scrolls { margin-top: 1rem; }
table { min-width: 60%; border-block: 1.5px solid #222; border-collapse: collapse; font-size: 0.9rem; line-height: 1.35;
  font-variant-numeric: tabular-nums; }
thead { border-bottom: 1px solid #222; }
tbody tr + tr { border-top: 1px solid #e8e8e8; }
th, td { padding: 0.3rem 0.7rem; text-align: right; vertical-align: top; }
td { white-space: nowrap; }
th.label { text-align: left; }
tbody th { font-weight: normal; }
.inline td, .inline th { text-align: left; }
.prose th:nth-child(2) { width: 35%; }
.inline td small { display: inline; margin: 0 0.8em 0 0.3em; }

img { display: block; width: 100%; max-height: 240px; object-fit: contain; }
.example { margin-bottom: 1.2rem; break-inside: avoid; }
.example p { margin: 0; }
.sides { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)); gap: 0.3rem 1.5rem; }
.strip { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 4px; align-items: end; }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(145px, 1fr)); gap: 0.8rem; break-inside: avoid; }
.scale { color: #595959; font-size: 0.78rem; }
.scale span { display: inline-block; width: 9rem; height: 0.7rem; margin: 0 0.3rem; print-color-adjust: exact; }

@media (max-width: 600px) {
  th, td { padding-inline: 0.4rem; }
  .inline td small { display: block; margin: 0; }
}

@page { margin: 16mm; }
/* Paper cannot scroll, so cells wrap and panels shrink. */
@media print {
  html { font-size: 14px; }
  body { margin: 0; padding: 0; font-size: 13px; }
  nav { display: none; }
  figure:has(tr:nth-child(14)) { break-inside: auto; }
  figcaption:first-child { break-after: avoid; }
  tr { break-inside: avoid; }
  .scrolls, .panels { overflow: visible; }
  .panels > svg { width: min(100%, var(--width)); }
  table { font-size: 0.8rem; }
  small { font-size: 0.7rem; }
  th, td { padding: 0.2rem 0.35rem; white-space: normal; }
  .inline td small { display: inline-block; margin-right: 0; }
  details::details-content { content-visibility: visible; }
}
`);
