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

function paintLane(context, lane, colours, box) {
  const categories = stackingOrder(Object.keys(lane));
  const edge = step => Math.round(box.left + box.width * step / charts.timeline.steps);
  for (let step = 0; step < charts.timeline.steps; step++) {
    let bottom = box.top + box.height;
    for (const category of categories) {
      const height = Math.min(shareAt(lane[category], step) * box.height, bottom - box.top);
      if (height > 0) {
        context.fillStyle = colours.get(category);
        context.fillRect(edge(step), bottom -= height, edge(step + 1) - edge(step), height);
      }
    }
  }
}

// Returns the width of the labels.
function paintTimeline(context, width, lanes, names) {
  const {from_s: from, step_s: step, steps} = charts.timeline;
  const pitch = laneHeight(lanes.length);
  const stride = Math.ceil(15 / pitch);
  const labels = names.filter((_, index) => index % stride === 0);
  const left = Math.ceil(largest(labels.map(name => context.measureText(name).width))) + 8;
  const categories = new Set(lanes.flatMap(Object.keys));
  const colours = new Map([...categories].map(name => [name, colourOf(categoryColour(name))]));
  const [idle, soft] = [colourOf("--stripe"), colourOf("--soft")];
  lanes.forEach((lane, index) => {
    const box = {left, width: width - left, top: 22 + index * pitch,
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

function timelinePage(settings) {
  const {threads, processes, steps} = charts.timeline;
  const usual = threads.length > 64 && processes.length > 1 ? "process" : "thread";
  let level = ["process", "thread"].find(own => own === settings.get("by")) || usual;
  let [lanes, names, left] = [[], [], 0];
  const range = element("select", {"aria-label": "Lanes", onchange: () => { choose(); draw(); }});
  const {canvas, draw} = makeCanvas(
      "CPU time by category over the run", () => 30 + lanes.length * laneHeight(lanes.length),
      (context, width) => { left = paintTimeline(context, width, lanes, names); });
  const all = () => level === "thread" ? threads : processes;
  const nameOf = index => level === "thread" ? laneName(index) : charts.processes[index].name;

  function choose() {
    const first = Number(range.value);
    lanes = all().slice(first, first + LANES_AT_ONCE);
    names = lanes.map((_, index) => nameOf(first + index));
  }

  function offerRanges() {
    replace(range, Array.from({length: Math.ceil(all().length / LANES_AT_ONCE)}, (_, i) => element(
        "option", {value: i * LANES_AT_ONCE}, `From ${nameOf(i * LANES_AT_ONCE)}`)));
    range.hidden = range.length < 2;
    choose();
  }

  withTip(canvas, event => {
    const index = Math.floor((event.offsetY - 22) / laneHeight(lanes.length));
    const step = Math.floor(steps * (event.offsetX - left) / (canvas.clientWidth - left));
    return lanes[index] && step >= 0 && step < steps && describeStep(lanes[index], names[index], step);
  });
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
               canvas),
          note(`Each column is ${seconds(charts.timeline.step_s)}, or about ${counted(samples, "sample")} ` +
               "of a busy thread. Times count from each rank's own launch. A process's lane is as " +
               "high as the most cores that it kept busy. Launchers and threads with under 1% of the " +
               "busiest one's time are left out.")];
}
