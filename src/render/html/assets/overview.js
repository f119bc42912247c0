// The verdict: where the time went, what to do next, and whether to trust the run.

function tile(label, figure, detail, tone = "") {
  return element("div.card.tile", {}, element("span.note", {}, label),
                 element("b", {class: tone || null}, figure), element("span.note", {}, detail));
}

function trustTile() {
  const {facts, summary: {metrics}} = run;
  const [word, isGood] = !facts.complete ? ["Incomplete", false]
                       : facts.exit_status ? ["Run failed", false]
                       : !metrics.enough_samples ? ["Too short", false]
                       : facts.warnings.length ? [counted(facts.warnings.length, "warning"), false]
                                               : ["Sound", true];
  const error = metrics.worst_error_pct;
  return tile("Trust", word, error === null ? "no samples" : `shares within ${fixed(error, 1)} points`,
              isGood ? "good" : "bad");
}

function overviewTiles() {
  const {metrics} = run.summary;
  const size = (metrics.ranks ? `${counted(metrics.ranks, "rank")}, ` : "") +
               counted(metrics.working_threads, "thread");
  const share = value => value === null || !run.facts.samples ? "unknown" : `${fixed(value, 0)}%`;
  return element("div.tiles", {},
      tile("Wall time", seconds(metrics.wall_s), size),
      tile("CPU time", seconds(metrics.cpu_s), counted(run.facts.samples, "sample")),
      tile("Work in loops", share(metrics.loops_pct),
           run.facts.samples ? `${share(metrics.innermost_loops_pct)} in innermost ones` : "no samples"),
      metrics.balance
          ? tile("Balance", metrics.balance[0].toUpperCase() + metrics.balance.slice(1),
                 `${share(metrics.runtime_pct)} in MPI, OpenMP, locks`,
                 metrics.balance === "uneven" ? "bad" : "")
          : tile("Vectorised", share(metrics.vectorised_pct), "of the CPU time"),
      trustTile());
}

function categorySplit() {
  const rows = unpackRecords(run.views.categories.levels.cluster).filter(row => row.self_pct > 0);
  const describe = row => `${fixed(row.self_pct, 1)}% ${row.category}`;
  return [element("div.split", {}, rows.map(row => element("span", {
            title: describe(row),
            style: `flex:${row.self_pct};background:var(${categoryColour(row.category)})`}))),
          legend(rows.map(row => [categoryColour(row.category), describe(row)]))];
}

function leadingLoops() {
  const {loops} = run.summary;
  const [table] = loops.tables;
  return !table.rows.length ? note("No samples fell in loops.")
       : [plainTable(loops, 40),
          table.omitted > 0 && note(element("a", {href: "#loops"}, omissionText(table)))];
}

function overviewPage() {
  const {findings, actions} = run.summary;
  const isTrust = finding => finding.label === "Trust" || finding.label === "Failed";
  const stacks = run.facts.complete_stacks_pct;
  const trust = [...findings.filter(isTrust)];
  if (stacks !== null) {
    trust.push({label: "Stacks", text: `${fixed(stacks, 1)}% complete`});
  }
  return [
    overviewTiles(),
    element("div.columns", {},
        card("Where the time went", categorySplit(), leadingLoops()),
        element("div.stack", {},
            card("What to do next", actions.length
                ? element("ol", {}, actions.map(action => element("li", {}, linked(action.message))))
                : note("Nothing stands out.")),
            card("Whether to trust it", factList(trust), warningList(run.facts.warnings)))),
    card("Findings", factList(findings.filter(finding => !isTrust(finding)))),
  ];
}
