// What each process or thread did when, by category.

const LANES_AT_ONCE = 1024;
const LEVEL_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxy";

function laneName(lane) {
  const {process, thread} = charts.lanes;
  const hasSibling = process[lane - 1] === process[lane] || process[lane + 1] === process[lane];
  const own = `thread ${thread[lane]}`;
  return charts.processes.length === 1 ? own
       : charts.processes[process[lane]].name + (hasSibling ? ` ${own}` : "");
}

function shareAt(letters, step) {
  return LEVEL_LETTERS.indexOf(letters[step]) / (LEVEL_LETTERS.length - 1);
}

// Work is at the bottom of a lane, and waiting at the top.
function stackingOrder(categories) {
  return categories.sort((a, b) => CATEGORIES.indexOf(a) - CATEGORIES.indexOf(b));
}

function laneHeight(count) {
  return Math.max(1, Math.min(56, Math.floor(520 / count)));
}

// The mean of many lanes, in the form of one.
function meanLane(lanes) {
  const categories = [...new Set(lanes.flatMap(Object.keys))];
  return Object.fromEntries(categories.map(category => [category, Array.from(
      {length: charts.timeline.steps},
      (_, step) => LEVEL_LETTERS[Math.round((LEVEL_LETTERS.length - 1) / lanes.length * lanes.reduce(
          (sum, lane) => sum + (lane[category] ? shareAt(lane[category], step) : 0), 0))])]));
}

// Stacked in a few pixels, the colours would blend into one that means nothing.
function isThin(height) {
  return height < 6;
}

function leadingShare(shares) {
  const most = largest(shares);
  const leader = most < 1 - shares.reduce((sum, share) => sum + share, 0) ? -1 : shares.indexOf(most);
  return shares.map((_, index) => Number(index === leader));
}

function paintLane(context, lane, colours, box) {
  const categories = stackingOrder(Object.keys(lane));
  const edge = step => Math.round(box.left + box.width * step / charts.timeline.steps);
  for (let step = 0; step < charts.timeline.steps; step++) {
    let bottom = box.top + box.height;
    const shares = categories.map(category => shareAt(lane[category], step));
    for (const [index, share] of (box.isThin ? leadingShare(shares) : shares).entries()) {
      const height = Math.min(share * box.height, bottom - box.top);
      if (height > 0) {
        context.fillStyle = colours.get(categories[index]);
        context.fillRect(edge(step), bottom -= height, edge(step + 1) - edge(step), height);
      }
    }
  }
}

// Returns the width of the labels, which is that of the text `room`.
function paintTimeline(context, width, lanes, names, room) {
  const {from_s: from, step_s: step, steps} = charts.timeline;
  const pitch = laneHeight(lanes.length);
  const stride = Math.ceil(15 / pitch);
  const labels = names.filter((_, index) => index % stride === 0);
  const left = Math.ceil(context.measureText(room).width) + 12;
  const categories = new Set(lanes.flatMap(Object.keys));
  const colours = new Map([...categories].map(name => [name, colourOf(categoryColour(name))]));
  const [idle, soft] = [colourOf("--stripe"), colourOf("--soft")];
  lanes.forEach((lane, index) => {
    const box = {left, width: width - left, top: 22 + index * pitch, isThin: isThin(pitch),
                 height: pitch - (pitch > 12 ? 3 : pitch > 4 ? 1 : 0)};
    context.fillStyle = idle;
    context.fillRect(box.left, box.top, box.width, box.height);
    paintLane(context, lane, colours, box);
  });
  context.fillStyle = soft;
  labels.forEach((name, index) => context.fillText(name, 0, 21 + (index * stride + 0.5) * pitch));
  for (const tick of roundTicks(from, from + step * steps, (width - left) / 70)) {
    const x = left + (width - left) * (tick - from) / (step * steps);
    context.fillRect(Math.round(x), 4, 1, 16);
    if (x + context.measureText(`${tick} s`).width + 4 < width) {
      context.fillText(`${tick} s`, x + 4, 11);
    }
  }
  return left;
}

function describeStep(lane, name, step) {
  const {from_s: from, step_s: length} = charts.timeline;
  const shares = stackingOrder(Object.keys(lane)).reverse()
      .map(category => [category, Math.round(100 * shareAt(lane[category], step))])
      .filter(([, share]) => share > 0);
  return [`${name}, ${fixed(from + step * length, 2)} to ${seconds(from + (step + 1) * length)}`,
          ...shares.map(([category, share]) => `${share}% ${category}`),
          shares.length ? "" : "off the CPU"].join("\n").trim();
}

// `content` gives the lanes, their names, and the longest name. Returns {canvas, draw}.
function laneChart(label, content) {
  const {steps} = charts.timeline;
  const count = () => content()[0].length;
  let left = 0;
  const chart = makeCanvas(label, () => 30 + count() * laneHeight(count()),
                           (context, width) => { left = paintTimeline(context, width, ...content()); });
  withTip(chart.canvas, event => {
    const [lanes, names] = content();
    const index = Math.floor((event.offsetY - 22) / laneHeight(lanes.length));
    const step = Math.floor(steps * (event.offsetX - left) / (chart.canvas.clientWidth - left));
    return lanes[index] && step >= 0 && step < steps && describeStep(lanes[index], names[index], step);
  });
  return chart;
}

function timelinePage(settings) {
  const {threads, processes} = charts.timeline;
  const usual = threads.length > 64 && processes.length > 1 ? "process" : "thread";
  let level = ["process", "thread"].find(own => own === settings.get("by")) || usual;
  let [lanes, names, mean] = [[], [], null];
  const range = element("select", {"aria-label": "Lanes", onchange: () => { choose(); draw(); }});
  const room = () => names.reduce((longest, name) => name.length < longest.length ? longest : name, "");
  const own = laneChart("CPU time by category over the run", () => [lanes, names, room()]);
  const summed = laneChart("The mean of all lanes", () => [[mean], ["mean"], room()]);
  const thinNote = note("Below, each lane shows only what it did most in a step.");
  const draw = () => {
    summed.canvas.hidden = thinNote.hidden = !mean;
    own.draw();
    if (mean) {
      summed.draw();
    }
  };
  const all = () => level === "thread" ? threads : processes;
  const nameOf = index => level === "thread" ? laneName(index) : charts.processes[index].name;

  function choose() {
    const first = Number(range.value);
    lanes = all().slice(first, first + LANES_AT_ONCE);
    names = lanes.map((_, index) => nameOf(first + index));
    mean = lanes.length && isThin(laneHeight(lanes.length)) ? meanLane(all()) : null;
  }

  function offerRanges() {
    replace(range, Array.from({length: Math.ceil(all().length / LANES_AT_ONCE)}, (_, i) => element(
        "option", {value: i * LANES_AT_ONCE}, `From ${nameOf(i * LANES_AT_ONCE)}`)));
    range.hidden = range.length < 2;
    choose();
  }

  const levelSwitch = switcher("Level", [{value: "process"}, {value: "thread"}], level, chosen => {
    remember("by", level = chosen);
    offerRanges();
    draw();
  });
  offerRanges();
  onLayout(draw);
  const present = stackingOrder([...new Set(threads.flatMap(Object.keys))]);
  const samples = Math.round(charts.timeline.step_s * run.facts.rate_hz);
  return [card(null,
               element("div.controls", {}, levelSwitch, range,
                       legend([...present.map(name => [categoryColour(name), name]),
                               ["--stripe", "off the CPU"]])),
               summed.canvas, thinNote, own.canvas),
          note(`Each column is ${seconds(charts.timeline.step_s)}, or about ${counted(samples, "sample")} ` +
               "of a busy thread. Times count from each rank's own launch. A process's lane is as " +
               "high as the most cores that it kept busy. Launchers and threads with under 1% of the " +
               "busiest one's time are left out.")];
}
