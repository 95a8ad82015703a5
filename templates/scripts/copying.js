// Tables for a spreadsheet: figures as plain numbers, an interval as two columns, and text as text.
const MONTHS_AND_TIMES = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m\b|(?<=\d)[et]/gi;

// The report's own wording of a period, which a spreadsheet is welcome to read as a date.
class Period extends String {}

// Rows of numbers and strings, from rows of cells. Each column's heading, if there are any, comes first.
function gridOf(rows, headings) {
  const columns = (rows[0] ?? headings).flatMap((_, place) =>
    columnsOf(
      rows.map((row) => row[place]),
      headings?.[place],
    ),
  );
  return columns[0].map((_, place) => columns.map((column) => column[place])).slice(headings ? 0 : 1);
}

function columnsOf(cells, heading) {
  const name = visible(heading?.textContent ?? "");
  const textOf = (cell) => {
    const text = visible(cell.textContent).replace(cell.matches(".number") ? /^–$/ : /^[●▲■○]\s/, "");
    return cell.matches(".number, [data-order]") ? new Period(text) : text;
  };
  const figures = cells.map(figuresOf);
  const units = new Set(figures.filter(Boolean).map((figure) => figure.unit));
  const [unit] = units;
  const title = units.size === 1 && unit && !name.includes(unit) ? `${name} (${unit})` : name;
  const end = (side) => figures.map((figure, place) => figure?.numbers[side] ?? (side ? "" : textOf(cells[place])));
  const columns = [[heading?.matches(".number") ? new Period(title) : title, ...end(0)]];
  if (figures.some((figure) => figure?.numbers.length === 2)) {
    columns[0][0] = `${title}, low`;
    columns.push([`${title}, high`, ...end(1)]);
  }
  if (units.size > 1) columns.push([`${name}, unit`, ...figures.map((figure) => figure?.unit ?? "")]);
  return columns;
}

// Plain text has no types. An apostrophe keeps a spreadsheet from taking a label for a formula, a number or a date.
function field(value, separator) {
  if (typeof value === "number") return String(value).replace(".", decimal);
  const readsAsValue =
    !(value instanceof Period) && /\d/.test(value) && !/\p{L}/u.test(value.replace(MONTHS_AND_TIMES, ""));
  const text = readsAsValue || /^[=+\-@]|^(true|false)$/i.test(value) ? `'${value}` : value;
  return /["\n\t,;]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
}

const delimited = (grid, separator) =>
  grid.map((row) => row.map((value) => field(value, separator)).join(separator)).join("\r\n");

// Each cell is typed as Excel, LibreOffice and Google Sheets mark their own on the clipboard.
function typedTable(grid) {
  const cell = (value) => {
    const isNumber = typeof value === "number";
    const made = element("td", {}, isNumber ? field(value) : value);
    const types = isNumber
      ? { "x:num": value, sdval: value, "data-sheets-value": JSON.stringify({ 1: 3, 3: value }) }
      : {
          "x:str": value,
          style: 'mso-number-format:"\\@"',
          sdnum: "1033;0;@",
          "data-sheets-value": JSON.stringify({ 1: 2, 2: value }),
        };
    for (const [name, type] of Object.entries(types)) made.setAttribute(name, type);
    return made.outerHTML;
  };
  const rows = grid.map((row) => `<tr>${row.map(cell).join("")}</tr>`).join("");
  return `<meta charset="utf-8"><table xmlns:x="urn:schemas-microsoft-com:office:excel">${rows}</table>`;
}

const dataCells = (row) => [...row.cells].filter((cell) => !cell.matches(".page"));
let asked = null;

function copyGrid(grid) {
  asked = grid;
  const isCopied = document.execCommand("copy"); // Unlike navigator.clipboard, it works wherever the file was opened.
  asked = null;
  return isCopied;
}

function download(grid, name) {
  const text = "\ufeff" + delimited(grid, decimal === "," ? ";" : ",") + "\r\n"; // Excel needs the mark to read UTF-8.
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: `${name}.csv` }).click();
}

// The whole rows that a selection touches, if it spans cells of one table, or the one figure that it is.
function selectedGrid(selection) {
  const holder = selection.getRangeAt(0).commonAncestorContainer;
  const within = holder instanceof Element ? holder : holder.parentElement;
  if (within.closest("td, th")) {
    const figures = within.closest("td.number") && figuresIn(String(selection));
    return figures && [figures.numbers];
  }
  const isTouched = (node) => selection.containsNode(node, true);
  const tables = [...document.querySelectorAll(".table:not(.plain) table")].filter(isTouched);
  const isOneTable = tables.length === 1 && tables[0].tHead;
  if (!isOneTable || [...within.querySelectorAll("p, h1, h2, h3")].some(isTouched)) return null;
  const rows = [...tables[0].tBodies[0].rows].filter((row) => !row.hidden && isTouched(row));
  const heading = tables[0].tHead.rows[0];
  return gridOf(rows.map(dataCells), isTouched(heading) ? dataCells(heading) : null);
}

addEventListener("copy", (event) => {
  const selection = getSelection();
  if (!asked && selection.isCollapsed) return;
  const grid = asked ?? selectedGrid(selection);
  const figure = grid ? null : visible(String(selection));
  if (grid) {
    event.clipboardData.setData("text/plain", delimited(grid, "\t"));
    event.clipboardData.setData("text/html", typedTable(grid));
  } else if (figure.startsWith("−") && figuresIn(figure)) {
    event.clipboardData.setData("text/plain", figure.replaceAll("−", "-"));
  } else {
    return;
  }
  event.preventDefault();
});
