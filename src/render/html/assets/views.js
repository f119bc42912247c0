// A view's table at any level: of one group, or of all groups together.

const LEVELS = ["cluster", "node", "process", "thread"];

// A group's title is its name, details in brackets, a colon and its figures.
function groupName(title) {
  return title.replace(/ \(.*$|: .*$/, "");
}

function terminalHint(view, level) {
  return element("code", {}, `loopscope report ${run.path} --view ${view} --by ${level} --top 0`);
}

// A choice among a level's groups. The value of `all`, if there is such a choice, is "".
function groupChooser(level, current, all, choose) {
  const titles = run.groups[level].titles;
  const select = element("select", {"aria-label": level, onchange: () => choose(select.value)},
                         all && element("option", {value: ""}, all),
                         titles.map((title, index) => element("option", {value: index},
                                                              title.replace(/\): .*$/, ")"))));
  select.value = current;
  select.hidden = titles.length < 2;
  return select;
}

function validGroup(level, text) {
  return /^\d+$/.test(text) && Number(text) < run.groups[level].titles.length ? text : "";
}

function gatherRows(packed, level, group) {
  const titles = run.groups[level].titles;
  if (group !== "" || titles.length === 1) {
    const index = Number(group);
    return {columns: packed.columns, rows: unpackRows(packed, index), title: titles[index],
            omission: packed.tables[index].omitted && omissionText(packed.tables[index])};
  }
  const idle = run.groups[level].idle;
  const most = largest(packed.tables.map(table => table.omitted ? table.rows.length : 0));
  return {
    columns: [{title: level[0].toUpperCase() + level.slice(1), style: "label", expendability: 0},
              ...packed.columns],
    rows: titles.flatMap((title, index) => {
      const name = groupName(title);
      return unpackRows(packed, index).map(row => [name, ...row]);
    }),
    title: `${counted(titles.length, level)}, each with shares of its own CPU time` +
           (idle ? `; ${idle} more had no samples` : ""),
    omission: most && `the rows after the leading ${most} of each ${level}`,
  };
}

function matchingRows(rows, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return !words.length ? rows : rows.filter(row => {
    const text = row.filter(value => typeof value === "string").join(" ").toLowerCase();
    return words.every(word => text.includes(word));
  });
}

function viewPage(name, explanation, settings) {
  const view = run.views[name];
  let level = LEVELS.find(own => own === settings.get("by") && view.levels[own]) || "cluster";
  let group = validGroup(level, settings.get("group"));
  let gathered;
  const table = makeTable({sort: settings.get("sort"), sorted: sort => remember("sort", sort)});
  const [chooser, title, ending] = [element("span", {style: "display:contents"}), note(), note()];
  const search = element("input", {
    type: "search", placeholder: "Filter by name, file or module", "aria-label": "Filter",
    value: settings.get("find"), oninput: () => { remember("find", search.value); filter(); },
  });

  function filter() {
    const rows = matchingRows(gathered.rows, search.value);
    table.show(gathered.columns, rows);
    replace(ending, !rows.length && (gathered.rows.length ? "No row matches. " : "No samples fell here. "),
            gathered.omission ? [`Not in this file: ${gathered.omission}. For all: `,
                                 terminalHint(name, level)] : []);
  }

  function gather() {
    gathered = gatherRows(view.levels[level], level, group);
    title.textContent = gathered.title;
    filter();
  }

  function chooseGroup(chosen) {
    remember("group", group = chosen);
    gather();
  }

  function offerGroups() {
    replace(chooser, groupChooser(level, group, `Every ${level}`, chooseGroup));
  }

  const levels = LEVELS.map(value => ({
    value, disabled: !view.levels[value] && "Not in this file; loopscope report --by shows it",
  }));
  const levelSwitch = name !== "threads" && switcher("Level", levels, level, chosen => {
    remember("by", level = chosen);
    chooseGroup("");
    offerGroups();
  });
  offerGroups();
  gather();
  return [warningList(view.warnings),
          card(null, element("div.controls", {}, levelSwitch, chooser, search), title, table.node,
               ending),
          note(explanation)];
}
