// Sortable tables, from the form that table_packer.h describes.

const ROWS_AT_ONCE = 200;

// The rows of one of the tables, each as a list with a cell for each column.
function unpackRows(packed, index = 0) {
  return packed.tables[index].rows.map(row => {
    const names = packed.names[row[0]];
    let name = 0;
    let other = 1;
    return packed.columns.map(column => column.is_name ? names[name++] : row[other++]);
  });
}

// Likewise, as objects with the columns' keys.
function unpackRecords(packed, index = 0) {
  return unpackRows(packed, index).map(
      cells => Object.fromEntries(packed.columns.map((column, i) => [column.key, cells[i]])));
}

function isNumeric(column) {
  return ["count", "seconds", "percent"].includes(column.style);
}

function cellText(column, value) {
  return value === null ? "" : typeof value === "number" ? fixed(value, column.decimals)
       : typeof value === "boolean" ? (value ? "yes" : "no") : value;
}

// `scale` is the value that fills the cell with its bar, in the one column that has bars.
function tableCell(column, value, scale, widestName = 52) {
  const text = cellText(column, value);
  const node = element(`td.${column.style}`, {"data-key": column.key});
  if (scale && value) {
    node.classList.add("share");
    node.style.setProperty("--share", `${100 * value / scale}%`);
  }
  node.classList.toggle("faint", column.title === "+/-");
  if (column.style === "function" || column.style === "name") {
    node.title = text;
    node.classList.toggle("long", !column.key && column.style === "name" && text.length > 48 &&
                                  text.includes(" "));
  }
  const room = innerWidth < 560 ? 20 : innerWidth < 900 ? 36 : widestName;
  return fill(node, {}, [column.style === "function" ? briefName(text, room) : loopLink(text)]);
}

const COLLATOR = new Intl.Collator("en", {numeric: true});

// Unknown values come last either way, and equal ones keep the terminal's order.
function sortedRows(rows, index, direction) {
  return [...rows].sort((left, right) => {
    const [a, b] = [left[index], right[index]];
    return a === null || b === null ? (a === null) - (b === null)
         : direction * (typeof a === "string" ? COLLATOR.compare(a, String(b)) : a - b);
  });
}

// As in the terminal, the most expendable columns give way until the table fits. Returns how many
// did.
function fitColumns(wrapper, columns, kept) {
  const rows = [...wrapper.querySelectorAll("tr")];
  const hide = (index, hidden) => rows.forEach(row => { row.cells[index].hidden = hidden; });
  columns.forEach((column, index) => hide(index, false));
  const ranks = [...new Set(columns.map(column => column.expendability))].sort((a, b) => b - a);
  let dropped = 0;
  for (const rank of ranks) {
    if (!rank || wrapper.scrollWidth <= wrapper.clientWidth) {
      break;
    }
    columns.forEach((column, index) => {
      if (column.expendability === rank && !kept(index)) {
        hide(index, true);
        dropped++;
      }
    });
  }
  return dropped;
}

// Returns {node, show(columns, rows)}. `options.sort` is a column's title, after "-" for the
// largest first; `options.sorted` is told of each new one. A listing keeps its order.
function makeTable(options = {}) {
  const wrapper = element("div.scroll", {tabindex: 0});
  const foot = element("div.controls");
  const state = {columns: [], rows: [], sort: options.sort || "", limit: 0, showsAll: false};
  const sortedColumn = () => state.columns.findIndex(
      column => column.title === state.sort.replace(/^-/, ""));

  function heading(column, index) {
    const isSorted = index === sortedColumn();
    const isDown = state.sort.startsWith("-");
    const sort = () => {
      state.sort = ((isSorted ? !isDown : isNumeric(column)) ? "-" : "") + column.title;
      options.sorted?.(state.sort);
      draw();
      wrapper.querySelector("[aria-sort] button").focus({preventScroll: true});
    };
    return element(`th.${column.style}`,
                   {scope: "col", "aria-sort": isSorted && (isDown ? "descending" : "ascending")},
                   options.isListing ? column.title
                                     : element("button", {type: "button", onclick: sort}, column.title));
  }

  function button(text, change) {
    return element("button", {type: "button", onclick: () => { change(); draw(); }}, text);
  }

  function fit() {
    const dropped = state.rows.length && wrapper.isConnected
        ? fitColumns(wrapper, state.columns, index => state.showsAll || index === sortedColumn()) : 0;
    const rest = state.rows.length - state.limit;
    replace(foot,
            rest > 0 && button(`Show more of ${counted(rest, "row")}`, () => { state.limit *= 3; }),
            dropped > 0 && button(`Show ${counted(dropped, "more column")}`,
                                  () => { state.showsAll = true; }));
    foot.hidden = !foot.childElementCount;
  }

  function draw() {
    const {columns} = state;
    const rows = sortedColumn() < 0
        ? state.rows : sortedRows(state.rows, sortedColumn(), state.sort.startsWith("-") ? -1 : 1);
    const barred = columns.findIndex(
        column => options.isListing ? column.title === "Samples" : /^(self|total)_pct$/.test(column.key));
    const scale = barred < 0 ? 0 : options.isListing ? largest(rows.map(row => row[barred])) : 100;
    replace(wrapper, rows.length > 0 && element(
        options.isListing ? "table.listing" : "table", {},
        element("thead", {}, element("tr", {}, columns.map(heading))),
        element("tbody", {}, rows.slice(0, state.limit).map(row => element(
            "tr", {}, columns.map((column, i) => tableCell(column, row[i], i === barred && scale,
                                                           options.widestName)))))));
    fit();
  }

  onLayout(fit);
  return {
    node: element("div.stack", {}, wrapper, foot),
    show(columns, rows) {
      Object.assign(state, {columns, rows, limit: ROWS_AT_ONCE * (options.isListing ? 5 : 1)});
      draw();
    },
  };
}

function plainTable(packed, widestName) {
  const table = makeTable({isListing: packed.columns.some(column => column.style === "code"), widestName});
  table.show(packed.columns, unpackRows(packed));
  return table.node;
}

function omissionText(table) {
  return `${counted(table.omitted, "more row")}` +
         ("omitted_pct" in table ? ` with ${fixed(table.omitted_pct, 1)}% of the time` : "");
}
