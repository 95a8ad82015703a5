// Reads the text of cells: as figures, for search, and for order.
const { decimal = ".", thousands = "," } = document.documentElement.dataset;
const DIGITS = `\\d+(?:[${thousands}]\\d{3})*(?:[${decimal}]\\d+)?`;
const FIGURE = new RegExp(
  `^(?<sign>[+−]?)(?<currency>\\p{Lu}{0,3}\\p{Sc})?(?<digits>${DIGITS})(?:\\s×\\s10(?<power>[⁻⁰¹²³⁴-⁹]+))?` +
    `(?:\\s(?<scale>million|billion))?(?<percent>%)?(?:\u00a0(?<unit>.+))?$`,
  "u",
);
const POWERS = { million: 6, billion: 9 };

// Without the invisible marks that hold direction and line breaks.
const visible = (text) => text.replace(/[\u200e\u200f\u2060\u2066-\u2069]/g, "").trim();
const plainDigits = (digits) => digits.replaceAll(thousands, "").replace(decimal, ".");

// A figure or an interval as its numbers and their unit, or null for anything else, such as a date.
function figuresIn(text) {
  const ends = visible(text)
    .split(" to ")
    .map((end) => FIGURE.exec(end)?.groups);
  if (ends.length > 2 || ends.includes(undefined)) return null;
  const last = ends.at(-1);
  const numbers = ends.map(({ sign, digits, power = "0", scale }) => {
    const exponent = Number(power.normalize("NFKC").replace("−", "-")) + (POWERS[scale] ?? 0) - (last.percent ? 2 : 0);
    return Number(`${sign === "−" ? "-" : ""}${plainDigits(digits)}e${exponent}`);
  });
  return { numbers, unit: last.currency ?? last.unit ?? "" };
}

// The same for a whole cell, unrounded where the report knows more than it shows.
function figuresOf(cell) {
  const shown = cell.matches(".number") ? figuresIn(cell.textContent) : null;
  const unrounded = cell.dataset.figures ? cell.dataset.figures.split(" ").map(Number) : [];
  return shown?.numbers.length === unrounded.length ? { ...shown, numbers: unrounded } : shown;
}

// Unicode's collation knows that ø is an o and ß is ss, which taking accents off does not.
const alike = new Intl.Collator("en", { sensitivity: "base" });
const SPELLINGS = [..."abcdefghijklmnopqrstuvwxyz", "ae", "oe", "ss"];
const spelled = { "ı": "i", "þ": "th", "’": "'", "−": "-" };

function searchable(text) {
  const bare = visible(text).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const spell = (letter) => (spelled[letter] ??= SPELLINGS.find((one) => !alike.compare(one, letter)) ?? letter);
  return bare.replace(/[^\0-\x7f]/gu, spell);
}

// Words and numbers by turns, so that "914 beyond" comes before "2,705 beyond".
const NUMBER_IN_TEXT = new RegExp(`(−?${DIGITS})`);
const alphabetical = new Intl.Collator().compare;

function sortKey(cell) {
  const number = cell.dataset.order ?? (cell.dataset.figures?.split(" ")[0] || figuresOf(cell)?.numbers[0]);
  if (number !== undefined) return ["", Number(number)];
  if (/^[–○]|^$/.test(cell.textContent)) return null; // An undefined figure, or a group that was skipped.
  const parts = visible(cell.textContent).split(NUMBER_IN_TEXT);
  return parts.map((part, place) => (place % 2 ? Number(plainDigits(part).replace("−", "-")) : part));
}

function compareKeys(a, b) {
  for (let place = 0; place < Math.min(a.length, b.length); place++) {
    const order = place % 2 ? a[place] - b[place] : alphabetical(a[place], b[place]);
    if (order) return order;
  }
  return a.length - b.length;
}
