// How the work, the waiting and each hot loop are spread over the working threads.

const MOST_NAMED_LANES = 16;

// Beyond this distance from the mean, the map's colours get no stronger.
const FULL_DEVIATION = 0.5;

const RUNTIME_NAMES = {mpi: "MPI", openmp: "OpenMP", tbb: "TBB", pthread: "locks"};

function loadLabel(load) {
  if (load.kind !== "loop") {
    return load.kind === "work" ? "All work" : `Time in ${RUNTIME_NAMES[load.name] || load.name}`;
  }
  return `${load.name} ${briefName(run.loops[load.name].data.function, innerWidth < 900 ? 24 : 40)}`;
}

function describeLoad(load, lane) {
  const value = load.seconds[lane];
  const excess = value - load.mean_s;
  return `${laneName(lane)} on ${charts.processes[charts.lanes.process[lane]].node}\n` +
         `${loadLabel(load)}: ${seconds(value)}\n` +
         (Math.abs(excess) <= load.noise_s ? "Within sampling error of the mean"
          : `${fixed(Math.abs(100 * excess / load.mean_s), 0)}% ${excess > 0 ? "above" : "below"} the mean`);
}

function withLaneTip(canvas, load) {
  const count = load.seconds.length;
  return withTip(canvas, event => {
    // Where lanes share a pixel, the one that stands out is the one that was drawn.
    const laneAt = x => Math.min(count - 1, Math.max(0, Math.floor(count * x / canvas.clientWidth)));
    const isDense = count > canvas.clientWidth / 2;
    let lane = laneAt(event.offsetX);
    for (let i = laneAt(event.offsetX - 1); isDense && i <= laneAt(event.offsetX + 1); i++) {
      lane = Math.abs(load.seconds[i] - load.mean_s) > Math.abs(load.seconds[lane] - load.mean_s) ? i : lane;
    }
    return describeLoad(load, lane);
  });
}

function paintLaneNames(context, width, y) {
  const count = charts.lanes.thread.length;
  const pitch = width / count;
  const room = context.measureText(laneName(count - 1)).width + 16;
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(room / pitch)));
  context.fillStyle = colourOf("--soft");
  context.textAlign = stride === 1 ? "center" : "left";
  for (let lane = 0; lane < count && (stride === 1 || !lane || lane * pitch + room < width + 16); lane += stride) {
    context.fillText(laneName(lane), (lane + (stride === 1 ? 0.5 : 0)) * pitch, y);
  }
}

function paintColumns(context, width, load) {
  const pitch = width / load.seconds.length;
  const y = value => 130 - 112 * value / load.max_s;
  context.fillStyle = colourOf("--application");
  load.seconds.forEach((value, lane) => context.fillRect(
      lane * pitch, y(value), Math.max(pitch - (pitch > 4 ? 1 : 0), 1), 130 - y(value)));
  context.fillStyle = colourOf("--text");
  context.fillRect(0, Math.round(y(load.mean_s)), width, 1);
  context.fillStyle = colourOf("--soft");
  context.fillText(`Most: ${seconds(load.max_s)}`, 0, 8);
  paintLaneNames(context, width, 142);
}

// Returns {nodes, draw}.
function loadChart(load) {
  const caption = note(`The line is the mean, ${seconds(load.mean_s)}.` + (load.seconds.length > 1
      ? ` Sampling alone can put a thread up to ${seconds(load.noise_s)} from it.` : ""));
  if (load.seconds.length <= MOST_NAMED_LANES) {
    const bars = load.seconds.map((value, lane) => ({label: laneName(lane), value, text: seconds(value)}));
    return {nodes: [barChart(bars, load.mean_s), caption], draw() {}};
  }
  const {canvas, draw} = makeCanvas("Time on each thread", () => 152,
                                    (context, width) => paintColumns(context, width, load));
  return {nodes: [withLaneTip(canvas, load), caption], draw};
}

function paintMapRow(context, width, load) {
  const pitch = width / load.seconds.length;
  const [hot, cold] = [colourOf("--hot"), colourOf("--cold")];
  context.fillStyle = colourOf("--stripe");
  context.fillRect(0, 0, width, 24);
  // The strongest are drawn last, so that one slow rank among thousands is still seen.
  const marked = load.seconds.map((value, lane) => ({lane, excess: value - load.mean_s}))
      .filter(cell => Math.abs(cell.excess) > load.noise_s)
      .sort((a, b) => Math.abs(a.excess) - Math.abs(b.excess));
  for (const {lane, excess} of marked) {
    context.globalAlpha = 0.15 + 0.5 * Math.min(Math.abs(excess) / load.mean_s / FULL_DEVIATION, 1);
    context.fillStyle = excess > 0 ? hot : cold;
    context.fillRect(lane * pitch, 0, Math.max(pitch, 2), 24);
  }
  context.globalAlpha = 1;
  context.textAlign = "center";
  const [text, gap] = [colourOf("--text"), colourOf("--card")];
  for (let lane = 0; pitch >= 8 && lane < load.seconds.length; lane++) {
    context.fillStyle = gap;
    context.fillRect((lane + 1) * pitch - 1, 0, 1, 24);
    context.fillStyle = text;
    context.fillText(pitch >= 46 ? fixed(load.seconds[lane], 2) : "", (lane + 0.5) * pitch, 13);
  }
}

function balancePage() {
  if (charts.lanes.thread.length < 2 || !charts.loads.length) {
    return card(null, note(charts.loads.length ? "One thread did all the work, so there is nothing to balance."
                                               : "There are no samples to compare."));
  }
  const detail = card(null);
  const buttons = [];
  let chart;
  const choose = index => {
    const load = charts.loads[index];
    chart = loadChart(load);
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
    replace(detail, element("h2", {}, linked(loadLabel(load)), ", on each thread"), chart.nodes);
  };
  const painted = (label, height, paint) => {
    const {canvas, draw} = makeCanvas(label, () => height, paint);
    onLayout(draw);
    return canvas;
  };
  const rows = charts.loads.map((load, index) => {
    buttons.push(element("button.what", {type: "button", title: loadLabel(load),
                                         onclick: () => { choose(index); chart.draw(); }}, loadLabel(load)));
    return [buttons[index],
            withLaneTip(painted(loadLabel(load), 24, (context, width) => paintMapRow(context, width, load)), load),
            element("span.figure", {}, fixed(load.mean_s, 2)), element("span.figure", {}, fixed(load.max_s, 2))];
  });
  choose(0);
  onLayout(() => chart.draw());
  const findings = run.summary.findings.filter(finding => ["Balance", "Gain"].includes(finding.label));
  return [
    findings.length > 0 && card(null, factList(findings)),
    detail,
    card("Seconds on each thread",
         legend([["--hot", "above the mean"], ["--cold", "below it"], ["--stripe", "within sampling error"]]),
         element("div.map", {}, element("span"),
                 painted("Threads", 18, (context, width) => paintLaneNames(context, width, 9)),
                 element("span.figure.note", {}, "Mean s"), element("span.figure.note", {}, "Max s"), rows),
         note("Work is all sampled time outside MPI, OpenMP and locks. Click a row's name to chart it.")),
  ];
}
