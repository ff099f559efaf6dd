import { strToU8, zipSync } from "fflate";

const MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

function cellXml(value, address) {
  if (value === "") return "";
  if (typeof value === "number") return `<c r="${address}"><v>${value}</v></c>`;
  if (value.xml) return `<c r="${address}"${value.type ? ` t="${value.type}"` : ""}>${value.xml}</c>`;
  return `<c r="${address}" t="inlineStr"><is><t xml:space="preserve">${value}</t></is></c>`;
}

/** As Excel does, it writes nothing for an empty row or cell. */
function sheetXml(rows) {
  const rowXml = (cells, index) => {
    const content = cells.map((value, column) => cellXml(value, "ABCDEFGH"[column] + (index + 1))).join("");
    return content && `<row r="${index + 1}">${content}</row>`;
  };
  return `<worksheet xmlns="${MAIN}"><sheetData>${rows.map(rowXml).join("")}</sheetData></worksheet>`;
}

/** The bytes of an .xlsx file that holds `{sheet name: rows}`. */
export function workbook(sheets) {
  const names = Object.keys(sheets);
  const listed = names.map((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="s${at}"/>`);
  const linked = names.map(
    (_, at) => `<Relationship Id="s${at}" Type="${RELATIONS}/worksheet" Target="worksheets/sheet${at}.xml"/>`,
  );
  const parts = [
    [
      "xl/workbook.xml",
      `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONS}"><sheets>${listed.join("")}</sheets></workbook>`,
    ],
    ["xl/_rels/workbook.xml.rels", `<Relationships>${linked.join("")}</Relationships>`],
    ...names.map((name, at) => [`xl/worksheets/sheet${at}.xml`, sheetXml(sheets[name])]),
  ];
  return zipSync(Object.fromEntries(parts.map(([path, xml]) => [path, strToU8(xml)])));
}
