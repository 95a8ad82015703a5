// Each table's controls: order, search, the rest of a long list, and copies.
const FIRST_ROWS = 25; // A long list starts with these, so that the report opens quickly and stays short.
const FIRST_GROUPS = 150;
const filters = []; // Those of the tables of groups, which the browser's history keeps.

function addControls(table) {
  const body = table.tBodies[0];
  const frame = table.parentElement;
  const isOfGroups = Boolean(table.closest(".searchable"));
  const first = isOfGroups ? FIRST_GROUPS : FIRST_ROWS;
  const isLong = body.rows.length > first * 1.2; // A button for a few more would take as much room as they do.
  let most = isLong ? first : Infinity;
  let matches = () => true;
  const matching = () => [...body.rows].filter(matches);

  const more = element("button", { className: "more", hidden: true });
  const refresh = () => {
    const wanted = matching();
    const shown = new Set(wanted.slice(0, most));
    for (const row of body.rows) row.hidden = !shown.has(row);
    more.hidden = wanted.length <= most;
    more.textContent = `Show all ${counted(wanted.length)} rows`;
    return wanted.length;
  };
  more.onclick = () => {
    most = Infinity;
    refresh();
    fitTables([frame]);
  };

  const grid = () => gridOf(matching().map(dataCells), dataCells(table.tHead.rows[0]));
  const name = table.ariaLabel;
  const copy = element("button", { ariaLabel: `Copy ${name}` }, "Copy");
  copy.onclick = () => {
    copy.textContent = copyGrid(grid()) ? "Copied" : "Not copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  };
  const save = element("button", { ariaLabel: `${name} as CSV`, onclick: () => download(grid(), name) }, "CSV");
  const copies = element("div", { className: "tools" }, copy, save);

  if (isLong || frame.matches(".sortable")) makeSortable(table, refresh);
  if (isLong || isOfGroups) {
    const controls = addSearch(table, isOfGroups, (test) => {
      matches = test;
      const found = refresh();
      fitTables([frame]);
      return found;
    });
    controls.append(copies);
  } else {
    frame.after(copies);
  }
  if (isLong) {
    frame.after(element("div", { className: "tools" }, more));
    refresh();
  }
}

const counted = (count) => count.toLocaleString("en").replaceAll(",", thousands);

function makeSortable(table, refresh) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const sort = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const keyed = [...body.rows].map((row) => ({ row, key: sortKey(row.cells[column]) }));
      const known = keyed.filter(({ key }) => key).sort((a, b) => sign * compareKeys(a.key, b.key));
      body.replaceChildren(...[...known, ...keyed.filter(({ key }) => !key)].map(({ row }) => row));
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      refresh();
      fitTables([table.parentElement]);
    };
    if (!heading.textContent) return;
    heading.replaceChildren(element("button", { onclick: sort, title: "Sort" }, heading.textContent));
  });
}

// `keep` shows the rows that pass a test, and counts them. The groups' pages are filtered along with their rows.
function addSearch(table, isOfGroups, keep) {
  const rows = [...table.tBodies[0].rows];
  const label = isOfGroups ? "Find a group" : "Find a row";
  const search = element("input", { type: "search", placeholder: label, ariaLabel: label });
  const verdicts = ["Sound", "Caution", "Unreliable", "Skipped"].map((name) => new Option(name, name.toLowerCase()));
  const verdict = element(
    "select",
    { ariaLabel: "Verdict", hidden: !isOfGroups },
    new Option("Any verdict", ""),
    ...verdicts,
  );
  const count = element("output");
  let texts;
  const apply = () => {
    const cellsOf = (row) => (isOfGroups ? [row.cells[0]] : [...row.cells]);
    texts ??= new Map(
      rows.map((row) => [
        row,
        searchable(
          cellsOf(row)
            .map((cell) => cell.textContent)
            .join(" "),
        ),
      ]),
    );
    const wanted = searchable(search.value);
    const test = (row) =>
      texts.get(row).includes(wanted) && (!verdict.value || row.cells[1].classList.contains(verdict.value));
    const found = keep(test);
    count.value = found < rows.length ? `${counted(found)} of ${counted(rows.length)} shown` : "";
    for (const row of isOfGroups ? rows : []) {
      const page = targetOf(row.querySelector("a.name")?.hash)?.closest("article");
      if (page) page.hidden = !test(row);
    }
    refitIfResized();
  };
  const controls = element("div", { className: "controls", oninput: apply }, search, verdict, count);
  table.parentElement.before(controls);
  if (!isOfGroups) return controls;
  filters.push({
    get: () => [search.value, verdict.value],
    set(values = ["", ""]) {
      if (String(values) === String(this.get())) return;
      [search.value, verdict.value] = values;
      apply();
    },
  });
  return controls;
}
