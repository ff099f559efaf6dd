import { csvTables } from "./csv-tables.js";
import { Exhibits, FIGURES } from "./exhibits.js";
import type { Findings } from "./findings.js";
import { html, type Content, type Markup } from "./html.js";
import { methods, settingsTable } from "./methods.js";
import { IMAGES_NOTICE, NO_IMAGES_NOTICE, RESEARCH_NOTICE } from "./notices.js";
import {
  comparisonSection,
  curvesSection,
  embeddingSection,
  heatMapSection,
  mistakesSection,
  scoresSection,
  testSection,
  trainingSection,
} from "./sections.js";
import { STYLE } from "./style.js";
import { aboutVariants, cautions, dataTable, headlines, whatWasScored } from "./summary.js";

export const REPORT_FILE: string = "report.html";

/** The page runs no script and fetches nothing. */
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/** Every file that a report can have, by its path in the folder. Those that this one lacks are undefined. */
export function renderReport(findings: Findings): Map<string, string | undefined> {
  const show = new Exhibits();
  const { source } = page(findings, show);
  return new Map([
    ...FIGURES.map((name) => [`figures/${name}.svg`, show.figures.get(name)] as const),
    ...Object.entries(csvTables(findings)).map(([name, text]) => [`tables/${name}.csv`, text] as const),
    [REPORT_FILE, source],
  ]);
}

function page(findings: Findings, show: Exhibits): Markup {
  const { name, basis, scored, version } = findings;
  const hasImages = scored?.closeUps.some(({ examples }) => examples.length > 0);
  const title = `${basis.kind === "folds" ? "Study" : "Run"}: ${name}`;
  const contents: Record<string, Content> = {
    Summary: summary(findings),
    Scores: scored && scoresSection(findings, scored, show),
    Comparison: scored && scored.results.comparisons.length > 0 && comparisonSection(scored, show),
    Test: scored?.test && testSection(scored.test, show),
    Curves: scored && curvesSection(findings, scored, show),
    Training: trainingSection(findings, show),
    Features: scored && embeddingSection(findings, scored, show),
    "Heat maps": scored && hasImages && heatMapSection(findings, scored),
    Mistakes: scored && mistakesSection(scored),
    Methods: [
      methods(findings).map((paragraph) => html`<p>${paragraph}</p>`),
      show.table(dataTable(findings), basis.kind === "other" ? "The data scored." : "The data."),
      html`<details>
        <summary>Every setting of the recipe</summary>
        ${settingsTable(findings.variants)}
      </details>`,
    ],
  };
  const sections = Object.entries(contents).filter(([, content]) => content);
  const idOf = (heading: string): string => heading.toLowerCase().replace(" ", "-");

  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
        <title>${title}</title>
        <style>
          ${STYLE}
        </style>
      </head>
      <body>
        <header>
          <h1>${title}</h1>
          <div class="notice">
            <p><strong>${RESEARCH_NOTICE}</strong></p>
            <p>${hasImages ? IMAGES_NOTICE : NO_IMAGES_NOTICE}</p>
          </div>
          <nav>${sections.map(([heading]) => html`<a href="#${idOf(heading)}">${heading}</a>`)}</nav>
        </header>
        <main>
          ${sections.map(
            ([heading, content]) =>
              html`<section id="${idOf(heading)}">
                <h2>${heading}</h2>
                ${content}
              </section>`,
          )}
        </main>
        <footer>Made by lumengrad ${version}.</footer>
      </body>
    </html>`;
}

function summary(findings: Findings): Content {
  const notes = cautions(findings).map((note) => html`<p>${note}</p>`);
  const lines = findings.scored && headlines(findings.scored.results).map((line) => html`<li>${line}</li>`);
  return [
    html`<p>${whatWasScored(findings)} ${aboutVariants(findings)}</p>`,
    lines &&
      html`<ul>
        ${lines}
      </ul>`,
    notes.length > 0 && html`<div class="caution">${notes}</div>`,
  ];
}
