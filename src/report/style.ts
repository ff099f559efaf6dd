import { Markup } from "./html.js";

export const STYLE: Markup = new Markup(`
:root { --ink: #16211f; --faint: #566662; --line: #dbe2e0; --paper: #f4f6f5; --accent: #0b7069;
  --warning: #8a5a00; --warning-paper: #fdf6e6; }
body { max-width: 1000px; margin: 1.8rem auto 3rem; padding: 0 1.25rem; background: white; color: var(--ink);
  font: 15px/1.5 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: break-word; }
header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 1.5rem;
  padding-bottom: 0.6rem; border-bottom: 2px solid var(--accent); }
header p { margin: 0; color: var(--faint); font-size: 0.75rem; }
h1 { min-width: 0; margin: 0; color: var(--accent); font-size: 1.05rem; }
h2 { margin: 3rem 0 0.7rem; padding-bottom: 0.3rem; border-bottom: 1px solid var(--line); font-size: 1.3rem; }
h3 { margin: 1.6rem 0 0.3rem; font-size: 1rem; }
h2, h3 { break-after: avoid; }
p, ul { margin: 0.5rem 0; }
section > p, section > ul { max-width: 52rem; }
ul { padding-left: 1.2rem; }
a { color: var(--accent); }
code { font-size: 0.92em; }
small { display: block; color: var(--faint); font-size: 0.78rem; font-weight: normal; line-height: 1.35; }
.quiet, figcaption, footer, summary { color: var(--faint); font-size: 0.87rem; }
summary { cursor: pointer; }
footer { margin-top: 3rem; padding-top: 0.6rem; border-top: 1px solid var(--line); }
nav { display: flex; flex-wrap: wrap; gap: 0.35rem; margin-top: 1.4rem; font-size: 0.82rem; }
nav a { padding: 0.15rem 0.7rem; border-radius: 1rem; background: var(--paper); text-decoration: none; }
nav a:hover { background: var(--line); }
.caution, .temper { padding: 0.3rem 1rem; border-radius: 8px; background: var(--warning-paper); font-size: 0.88rem; }
.caution { margin: 0.9rem 0; }

.sentence { max-width: none; margin: 1.3rem 0; font: 1.28rem/1.42 Charter, Georgia, serif; }
.lead { display: grid; grid-template: "figures picture" auto "temper picture" 1fr / minmax(0, 1fr) fit-content(48%);
  gap: 1rem 2rem; align-items: start; }
.lead figure { grid-area: picture; min-width: 0; margin: 0; }
.lead figcaption, .lead .legend { contain: inline-size; }
.lead figcaption { font-size: 0.78rem; }
.lead .panels > svg { width: var(--width); min-width: var(--least); max-width: 100%; }
.figures { grid-area: figures; display: flex; flex-wrap: wrap; gap: 0.5rem; }
.key { flex: 1 1 6rem; min-width: 0; padding: 0.55rem 0.8rem; border-radius: 8px; background: var(--paper); font-size: 0.82rem; }
.key strong { display: block; font-size: 1.35rem; line-height: 1.25; font-variant-numeric: tabular-nums; }
.primary { width: 100%; }
.primary .key { padding: 0.8rem 1.1rem; background: #e4f2f0; font-size: 0.9rem; }
.primary span { display: block; }
.primary strong { display: inline; margin-right: 0.6rem; color: var(--accent); font-size: 3rem; line-height: 1.1; }
.primary small { display: inline-block; color: var(--ink); font-size: 1.05rem; }
.lead .temper { grid-area: temper; }
.temper h2 { margin: 0.4rem 0 0; padding: 0; border: 0; color: var(--warning); font-size: 0.9rem; }
.temper ul { margin: 0.25rem 0 0.5rem; }
.temper li + li { margin-top: 0.25rem; }
.temper summary { margin-bottom: 0.4rem; color: var(--warning); }

figure { margin: 1.2rem 0 1.8rem; break-inside: avoid; }
.panels { display: flex; flex-wrap: wrap; overflow-x: auto; }
.panels > svg { flex: none; width: clamp(var(--least), 100%, var(--width)); height: auto; break-inside: avoid; }
.legend { display: flex; flex-wrap: wrap; gap: 0 0.8rem; font-size: 0.8rem; }
.legend svg { vertical-align: middle; }
figcaption { margin-block: 0.4rem; }
figcaption strong, summary strong { color: var(--ink); }
details.long { margin: 0.7rem 0; padding: 0.5rem 0.8rem; border: 1px solid var(--line); border-radius: 8px; }
details.long[open] > summary { margin-bottom: 0.6rem; }

.scrolls { overflow-x: auto; }
.scrolls + .scrolls { margin-top: 1rem; }
table { min-width: 60%; border-block: 1.5px solid var(--ink); border-collapse: collapse; font-size: 0.9rem;
  line-height: 1.35; font-variant-numeric: tabular-nums; }
thead { border-bottom: 1px solid var(--ink); }
tbody tr + tr { border-top: 1px solid var(--line); }
th, td { padding: 0.3rem 0.7rem; text-align: right; vertical-align: top; }
td { white-space: nowrap; }
th.label { text-align: left; }
th:first-child { position: sticky; left: 0; background: white; }
tbody th { font-weight: normal; }
th.repeated { color: transparent; font-size: 0; }
.inline td, .inline th { text-align: left; }
.wraps td { white-space: normal; }
.prose th:nth-child(2) { width: 35%; }
.inline td small { display: inline; margin: 0 0.8em 0 0.3em; }

img { display: block; width: 100%; aspect-ratio: 1; object-fit: contain; border-radius: 6px; background: var(--paper); }
.example { margin-bottom: 0.9rem; break-inside: avoid; }
.example.across { grid-column: 1 / -1; }
.example p { margin: 0 0 0.2rem; font-size: 0.88rem; }
.sides { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 300px), 1fr)); gap: 0.3rem 1.5rem; }
.strip { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 4px; align-items: end; }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(145px, 1fr)); gap: 0.8rem; break-inside: avoid; }
.case { display: flex; flex-wrap: wrap; gap: 0.8rem; align-items: start; }
.case .slide { width: min(100%, 420px); aspect-ratio: auto; max-height: 420px; }
.case .cards { flex: 1 1 300px; grid-template-columns: repeat(auto-fill, minmax(100px, 1fr)); gap: 0.5rem; }
.scale { color: var(--faint); font-size: 0.78rem; }
.scale span { display: inline-block; width: 9rem; height: 0.7rem; margin: 0 0.3rem; print-color-adjust: exact; }

@media screen and (max-width: 760px) {
  body { margin-top: 1rem; padding: 0 1rem; }
  .sentence { margin: 0.9rem 0; font-size: 1.08rem; }
  .lead { grid-template: "figures" "temper" "picture" / minmax(0, 1fr); }
  .key { padding: 0.45rem 0.55rem; }
  .primary strong { font-size: 2.4rem; }
  th, td { padding-inline: 0.4rem; }
  .inline td small { display: block; margin: 0; }
  /* Scrolling sideways would part figures from their labels, so each row becomes a block that repeats the headings. */
  .wide, .wide tbody { display: block; }
  .wide thead { display: none; }
  .wide tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); padding: 0.35rem 0; }
  .wide tbody th { position: static; grid-column: 1 / -1; padding-block: 0; color: inherit; font-size: inherit; }
  .wide tbody th:first-child { font-weight: bold; }
  .wide tbody th small { display: inline; }
  .wide td { align-self: end; text-align: left; white-space: normal; }
  .wide td:empty { display: none; }
  .wide td::before { content: attr(data-heading); display: block; color: var(--faint); font-size: 0.72rem; }
}

@page { margin: 16mm; }
/* Paper cannot scroll or unfold, so cells wrap, panels shrink and all that was folded away is shown. */
@media print {
  html { font-size: 14px; }
  body { margin: 0; padding: 0; font-size: 13px; print-color-adjust: exact; }
  nav { display: none; }
  figure:has(tr:nth-child(14)) { break-inside: auto; }
  figcaption:first-child, summary { break-after: avoid; }
  tr { break-inside: avoid; }
  .scrolls, .panels { overflow: visible; }
  .panels > svg { width: min(100%, var(--width)); }
  .lead .panels > svg { min-width: 0; }
  table { font-size: 0.8rem; }
  small { font-size: 0.7rem; }
  th, td { padding: 0.2rem 0.35rem; white-space: normal; }
  .inline td small { display: inline-block; margin-right: 0; }
  details.long { padding: 0; border: 0; }
  details::details-content { content-visibility: visible; }
}
`);
