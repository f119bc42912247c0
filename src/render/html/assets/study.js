// The charts of a study or a comparison, between its verdict and its tables.

const MOST_BARS = 10;
const VERDICT_COLOURS = {faster: "--good", slower: "--hot", unclear: "--application"};

function rowLabel(row) {
  const place = row.file ? `${baseName(row.file)}:${row.line_first}` : row.id;
  return {label: row.kind === "loop" ? [loopLink(row.id, place), ` ${briefName(row.function, 30)}`]
                                     : briefName(row.function, 44),
          title: row.function};
}

// Loops, and the functions whose time is not mostly in those.
function leadingRows(rows, weight) {
  const inLoops = new Map();
  rows.filter(row => row.kind === "loop").forEach(
      row => inLoops.set(row.function, (inLoops.get(row.function) || 0) + weight(row)));
  return rows.filter(row => weight(row) > 0 &&
                            (row.kind === "loop" || !(inLoops.get(row.function) >= 0.75 * weight(row))))
      .sort((a, b) => weight(b) - weight(a)).slice(0, MOST_BARS);
}

function scalingCurves(data) {
  const runs = data.runs.filter(own => own.speedup !== null)
      .sort((a, b) => a.threads * a.ranks - b.threads * b.ranks);
  const points = figures => runs.map(own => ({
    x: own.threads * own.ranks, isHollow: own.cores !== null && own.threads * own.ranks > own.cores,
    tip: `${own.name}: ${seconds(own.wall_s)} in the median of ${own.repeats}\n` +
         `${fixed(own.speedup, 2)}x, ${fixed(100 * own.efficiency, 1)}% efficiency`,
    ...figures(own),
  }));
  const xLabel = runs.some(own => own.ranks > 1) ? "Threads over all ranks" : "Threads";
  const speedups = points(own => ({y: own.speedup, low: own.speedup_min, high: own.speedup_max,
                                   ideal: own.speedup_ideal}));
  const efficiencies = points(own => ({y: 100 * own.efficiency, low: 100 * own.efficiency_min,
                                       high: 100 * own.efficiency_max, ideal: 100}));
  return runs.length > 0 && element("div.columns.even", {},
      card(data.mode === "weak" ? "Work a second" : "Speed-up",
           curveChart(speedups, {label: "Speed-up", unit: "x", xLabel, growsWithX: true}),
           note("The dashed line is the ideal. Whiskers span the slowest and the quickest repeat.")),
      card("Efficiency", curveChart(efficiencies, {label: "Efficiency", unit: "%", xLabel}),
           speedups.some(point => point.isHollow) && note("A hollow point had more threads than cores.")));
}

function scalingCharts(data) {
  const decimals = largest(data.rows.map(row => row.lost_s)) < 0.1 ? 3 : 2;
  const losses = leadingRows(data.rows, row => row.lost_s).map(row => ({
    ...rowLabel(row), value: row.lost_s, low: row.lost_s - row.lost_s_error,
    high: row.lost_s + row.lost_s_error, colour: row.cause ? "--mpi" : "--system",
    text: `${fixed(row.lost_s, decimals)} \u00b1 ${fixed(row.lost_s_error, decimals)} s` +
          (row.cause ? `, ${row.cause}` : ""),
  }));
  return [scalingCurves(data),
          losses.length > 0 && card("Time lost in the largest run", barChart(losses), note(
              "On each row's slowest thread, against its ideal time. Whiskers are the 95% interval " +
              "of sampling, and grey bars are within noise."))];
}

function pairOfBars(label, row) {
  const bar = side => ({value: row[`${side}_s`], low: row[`${side}_min_s`], high: row[`${side}_max_s`]});
  const change = row.change_pct === null ? "" : `${row.change_pct > 0 ? "+" : ""}${fixed(row.change_pct, 0)}%, `;
  return [{...bar("before"), ...label, colour: "--system", text: seconds(row.before_s)},
          {...bar("after"), label: "", colour: VERDICT_COLOURS[row.verdict],
           text: `${seconds(row.after_s)}, ${change}${row.verdict}`}];
}

function comparisonCharts(data) {
  const rows = leadingRows(data.rows, row => Math.max(row.before_s, row.after_s));
  const key = legend([["--system", "before"],
                      ...Object.entries(VERDICT_COLOURS).map(([name, colour]) => [colour, `after: ${name}`])]);
  return [card("Wall time, before and after", key, barChart(pairOfBars({label: "Whole run"}, data.wall))),
          rows.length > 0 && card("CPU time, before and after",
                                  barChart(rows.flatMap(row => pairOfBars(rowLabel(row), row))),
                                  note("Whiskers span the repeats. For a single run they are the 95% " +
                                       "interval of sampling, which leaves out the noise between runs."))];
}

function rangeBar(figures) {
  return {value: figures.median_s, low: figures.min_s, high: figures.max_s, text: seconds(figures.median_s)};
}

function tuningCharts(data) {
  const [baseline] = data.variants;
  const good = data.variants.filter(own => own.speedup !== null).sort((a, b) => b.speedup - a.speedup)
      .filter((own, index) => index < 3 * MOST_BARS || own === baseline);
  const bars = good.map(own => ({
    label: own.name, title: own.name, value: own.speedup, low: own.speedup_min, high: own.speedup_max,
    colour: own === baseline ? "--system" : own.name === data.best?.name ? "--good" : null,
    text: `${fixed(own.speedup, 2)}x in ${counted(own.runs, "run")}`,
  }));
  return [bars.length > 0 && card("Speed-up over the baseline", barChart(bars, 1), note(
              "The baseline is grey. Whiskers span the slowest and the quickest run of a build.")),
          data.comparison && comparisonCharts(data.comparison)];
}

function stabilityCharts(data) {
  const runs = data.log.filter(own => own.status === "ok" && own.configuration === data.variant);
  const walls = data.variants.length > 1
      ? barChart(data.variants.filter(own => own.runs).map(own => ({label: own.name, ...rangeBar(own)})))
      : barChart(runs.slice(0, 100).map(own => ({
          label: `Run ${own.run}`, value: own.wall_s, text: `${fixed(own.wall_s, 3)} s`,
          colour: data.wall.outliers.includes(own.run) ? "--mpi" : null})), data.wall.median_s);
  const rows = leadingRows(data.rows, row => row.median_s).map(row => ({...rowLabel(row), ...rangeBar(row)}));
  return element("div.columns.even", {}, card("Wall time", walls),
                 card("Median CPU time", barChart(rows), note("Whiskers span the repeats.")));
}

const STUDY_CHARTS = {scaling: scalingCharts, compare: comparisonCharts, tune: tuningCharts,
                      stability: stabilityCharts};

// Also for pages that have no charts, such as an explanation.
function leadPage() {
  const sheet = results.lead;
  const [verdict, ...rest] = blockCards(splitBlocks(sheet.blocks));
  return [verdict, warningList(sheet.warnings), STUDY_CHARTS[sheet.view]?.(sheet.data), rest];
}
