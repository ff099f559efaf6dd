import { anonymised } from "./anonymous.js";
import { caseSection } from "./case-section.js";
import { claimChecklist } from "./claim.js";
import { csvTables } from "./csv-tables.js";
import { dataCounts, dataTable } from "./data-table.js";
import { Exhibits } from "./exhibits.js";
import { FIGURES, REPORT_FILE } from "./files.js";
import type { Findings } from "./findings.js";
import { firstScreen } from "./first-screen.js";
import { html, type Content, type Markup } from "./html.js";
import { learningCurveSection } from "./learning-curve-section.js";
import { methods, settingsTable } from "./methods.js";
import { ANONYMOUS_NOTICE, IMAGES_NOTICE, NO_IMAGES_NOTICE, RESEARCH_NOTICE } from "./notices.js";
import { readerSection } from "./reader-section.js";
import { embeddingSection, heatMapSection, mistakesSection, reviewSection } from "./sample-sections.js";
import { setsOf } from "./scored-sets.js";
import {
  claimSection,
  comparisonSection,
  curvesSection,
  scoresSection,
  testSection,
  trainingSection,
} from "./sections.js";
import { coverageSection, externalSection, operatingPointSection, subgroupSection } from "./set-sections.js";
import { STYLE } from "./style.js";
import { summary } from "./summary.js";
import { titledFindings, trainedVariants, unitOfSamples } from "./titles.js";

/** The page runs no script and fetches nothing. */
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/** Every file that a report can have, by its path in the folder. Those that this one lacks are undefined. */
export function renderReport(found: Findings): Map<string, string | undefined> {
  const findings = found.anonymous ? anonymised(found) : found;
  const show = new Exhibits();
  const { source } = page(titledFindings(findings), show);
  return new Map([
    ...FIGURES.map((name) => [`figures/${name}.svg`, show.figures.get(name)] as const),
    ...Object.entries(csvTables(findings)).map(([name, text]) => [`tables/${name}.csv`, text] as const),
    [REPORT_FILE, source],
  ]);
}

function page(findings: Findings, show: Exhibits): Markup {
  const { name, basis, scored, version, anonymous } = findings;
  const sets = setsOf(findings);
  const title = `${basis.kind === "folds" ? "Study" : "Run"}${name === undefined ? " report" : `: ${name}`}`;
  const opening = firstScreen(findings, show);
  const contents: Record<string, Content> = {
    Summary: summary(findings),
    Comparison: scored && scored.results.comparisons.length > 0 && comparisonSection(scored, show),
    "Readers and scores": readerSection(sets, show),
    "Operating point": scored && operatingPointSection(findings, sets, show),
    Test: scored?.test && testSection(scored.test.results, show),
    External: externalSection(sets, show),
    Subgroups: subgroupSection(findings, sets, show),
    "Would more data help?": scored && learningCurveSection(scored, show),
    "Why these answers": scored && caseSection(scored),
    Mistakes: scored && mistakesSection(findings, sets),
    "Labels to review": scored && reviewSection(findings, scored),
    "Heat maps": scored && heatMapSection(findings, scored),
    Scores: scored && scoresSection(sets[0], show),
    Curves: scored && [curvesSection(sets[0], show), coverageSection(sets, show)],
    Training: trainingSection(findings, show),
    Features: scored && embeddingSection(findings, scored, show),
    Methods: [
      methods(findings).map((paragraph) => html`<p>${paragraph}</p>`),
      show.table(
        dataTable(dataCounts(findings)),
        `The ${unitOfSamples(findings.samples)}s of each class, and in small print their groups.`,
        "data",
      ),
      html`<details class="long">
        <summary>Every setting of the recipe</summary>
        ${settingsTable(trainedVariants(findings))}
      </details>`,
    ],
    "CLAIM checklist": claimSection(claimChecklist(findings), show),
  };
  const contentNotice = html`${Object.values(contents)}`.source.includes("<img")
    ? IMAGES_NOTICE
    : NO_IMAGES_NOTICE;
  const sections = Object.entries(contents).filter(([, content]) => content);
  const idOf = (heading: string): string => heading.toLowerCase().replace("?", "").replaceAll(" ", "-");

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
          <p>${RESEARCH_NOTICE}</p>
        </header>
        <main>
          <section id="result">${opening}</section>
          <nav>${sections.map(([heading]) => html`<a href="#${idOf(heading)}">${heading}</a>`)}</nav>
          <p class="quiet">${anonymous ? ANONYMOUS_NOTICE : contentNotice}</p>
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
