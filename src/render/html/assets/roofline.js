// The roofline: each hot loop's FLOP/s against its FLOPs for each byte, under the machine's limits.

const TIER_COLOURS = {L1: "--library", L2: "--application", L3: "--openmp", memory: "--mpi"};
const MOST_LABELS = 12;

function significant(value) {
  return String(Number(value.toPrecision(value >= 100 ? 3 : 2)));
}

// Slopes have a `name`, a `colour` and a `speed`; ceilings a `name` and `gflops`.
function roofsOf(data, precision) {
  const slopes = (data.limits?.levels || []).filter(level => level.read_gbytes_per_s).map(level => ({
    name: level.level === "memory" ? "Memory" : level.level, colour: TIER_COLOURS[level.level],
    speed: Math.max(level.read_gbytes_per_s, level.triad_gbytes_per_s)}));
  if (data.shared_memory) {
    slopes.push({name: `Memory for each of ${data.shared_memory.threads} threads`, colour: "--hot",
                 speed: data.shared_memory.gbytes_per_s, isShared: true});
  }
  const ceilings = (data.limits?.peaks || []).map(peak => ({
    name: peak.vector_bits ? `${peak.vector_bits}-bit` : "Scalar", gflops: peak[`${precision}_gflops`]}));
  return {slopes, ceilings};
}

// Maps the values, with a margin, onto the pixels from `from` to `to`.
function logAxis(values, from, to) {
  const [low, high] = [Math.min(...values) / 1.8, Math.max(...values) * 1.8];
  const at = value => from + (to - from) * Math.log(value / low) / Math.log(high / low);
  const first = Math.floor(Math.log10(low));
  const decade = Math.abs(at(10 * low) - from);
  const ticks = Array.from({length: Math.ceil(Math.log10(high)) - first + 1}, (_, i) => first + i)
      .filter(power => power % Math.ceil(44 / decade) === 0)
      .flatMap(power => (decade > 130 ? [1, 2, 5] : [1]).map(factor => Number(`${factor}e${power}`)))
      .filter(tick => tick >= low && tick <= high);
  return {low, high, at, ticks};
}

// Returns a function that takes a box, unless it overlaps an earlier one or leaves the frame.
function spaceKeeper(frame) {
  const taken = [];
  return (box, isForced) => {
    const isFree = box.left >= frame.left && box.right <= frame.right && box.top >= frame.top &&
                   box.bottom <= frame.bottom && !taken.some(
        other => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
    if (isFree || isForced) {
      taken.push(box);
    }
    return isFree;
  };
}

function textBox(text, left, baseline) {
  return {left, right: left + 6.8 * text.length, top: baseline - 11, bottom: baseline + 2};
}

function loopTip(loop) {
  return [`Loop ${loop.id} in ${briefName(loop.function, 60)}, ${fixed(loop.self_pct, 1)}% of the time`,
          `${significant(loop.gflops)} GFLOP/s (${significant(loop.gflops_low ?? 0)} to ` +
          `${significant(loop.gflops_high)}), ` +
          (loop.intensity ? `${significant(loop.intensity)} FLOP/byte` : "all in registers"),
          loop.bound && `Bound by ${loop.bound}`].filter(Boolean).join("\n");
}

function drawRoofs({slopes, ceilings}, x, y, take) {
  const peak = largest(ceilings.map(roof => roof.gflops));
  const fastest = largest(slopes.map(roof => roof.speed));
  const line = (x1, y1, x2, y2, attributes) => shape(
      "line", {x1: x.at(x1), y1: y.at(y1), x2: x.at(x2), y2: y.at(y2), ...attributes});
  return [
    [...ceilings].reverse().map(roof => {
      const text = `${roof.name}: ${significant(roof.gflops)}`;
      const box = textBox(text, x.at(x.high) - 6.8 * text.length - 2, y.at(roof.gflops) - 4);
      return [line(Math.max(x.low, fastest ? roof.gflops / fastest : 0), roof.gflops, x.high, roof.gflops,
                   {class: roof.gflops === peak ? "roof ceiling" : "roof ceiling lesser"}),
              take(box) && shape("text", {x: box.right, y: box.bottom - 2, "text-anchor": "end"}, text)];
    }),
    slopes.map(roof => {
      const from = Math.max(x.low, y.low / roof.speed);
      return line(from, from * roof.speed, peak / roof.speed, peak,
                  {class: roof.isShared ? "roof slope lesser" : "roof slope", style: `stroke:var(${roof.colour})`});
    }),
  ];
}

// The hottest are labelled first and drawn last. A loop with no bytes stands at the right edge.
function drawLoops(loops, x, y, take) {
  const spots = loops.map(loop => ({loop, cx: loop.intensity ? x.at(loop.intensity) : x.at(x.high) - 12,
                                    cy: y.at(loop.gflops), r: 3.5 + 0.6 * Math.sqrt(loop.self_pct)}));
  spots.forEach(({cx, cy, r}) => take({left: cx - r, right: cx + r, top: cy - r, bottom: cy + r}, true));
  return spots.map(({loop, cx, cy, r}, index) => {
    const text = loop.place && loop.place.length <= 24 ? loop.place : loop.id;
    const width = textBox(text, 0, 0).right;
    const box = index < MOST_LABELS && [4, -r - 2, r + 11].flatMap(
        rise => [r + 4, -r - 4 - width].map(shift => textBox(text, cx + shift, cy + rise))).find(own => take(own));
    const [low, high] = [y.at(Math.max(loop.gflops_low ?? 0, y.low)), y.at(Math.min(loop.gflops_high, y.high))];
    return withTip(shape("a", {class: "spot", href: `#loop?id=${encodeURIComponent(loop.id)}`,
                               "aria-label": loopTip(loop)},
        shape("circle", {class: !loop.bound && "hollow", cx, cy, r}),
        shape("path", {class: "range", d: `M${cx - 3} ${low}h6h-3V${high}h-3h6`}),
        box && shape("text", box.left > cx ? {x: box.left, y: box.bottom - 2}
                                           : {x: box.right, y: box.bottom - 2, "text-anchor": "end"}, text)),
        () => loopTip(loop));
  }).reverse();
}

function drawRoofline(width, loops, roofs) {
  const height = Math.max(320, Math.min(460, 0.6 * width));
  const frame = {left: 46, right: width - 2, top: 22, bottom: height - 40};
  const peaks = roofs.ceilings.map(roof => roof.gflops);
  const ridges = roofs.slopes.map(roof => largest(peaks) / roof.speed);
  const x = logAxis([0.1, 1, ...loops.map(loop => loop.intensity).filter(Boolean),
                     ...ridges, ...ridges.map(ridge => 2 * ridge)], frame.left, frame.right);
  const y = logAxis([...loops.map(loop => loop.gflops), ...peaks,
                     ...roofs.slopes.map(roof => 2 * x.low * roof.speed)], frame.bottom, frame.top);
  const take = spaceKeeper(frame);
  return shape("svg", {width, height, role: "group", "aria-label": "Roofline"},
      y.ticks.map(tick => [
        shape("line", {class: "grid", x1: frame.left, x2: frame.right, y1: y.at(tick), y2: y.at(tick)}),
        shape("text", {x: frame.left - 6, y: y.at(tick) + 4, "text-anchor": "end"}, tick)]),
      x.ticks.filter(tick => x.at(tick) < width - 14).map(tick => [
        shape("line", {class: "grid", x1: x.at(tick), x2: x.at(tick), y1: frame.top, y2: frame.bottom}),
        shape("text", {x: x.at(tick), y: frame.bottom + 16, "text-anchor": "middle"}, tick)]),
      shape("text", {x: 0, y: 12}, "GFLOP/s of one thread"),
      shape("text", {x: (frame.left + width) / 2, y: height - 4, "text-anchor": "middle"},
            "FLOPs for each byte loaded or stored"),
      drawRoofs(roofs, x, y, take), drawLoops(loops, x, y, take));
}

function rooflineChart(data, loops, settings) {
  const time = isSingle => loops.reduce((sum, loop) => sum + (loop.is_single === isSingle ? loop.self_pct : 0), 0);
  const choices = ["double", "single"];
  let precision = choices.find(own => own === settings.get("peaks")) || choices[Number(time(true) > time(false))];
  const holder = element("div", {style: "overflow:hidden"});
  const draw = () => replace(holder, drawRoofline(holder.clientWidth, loops, roofsOf(data, precision)));
  onLayout(draw);
  const choose = value => {
    remember("peaks", precision = value);
    draw();
  };
  return [data.limits && element("div.controls", {},
              switcher("Precision of the peaks", choices.map(value => ({value})), precision, choose),
              legend(roofsOf(data, precision).slopes.map(
                  roof => [roof.colour, `${roof.name}: ${significant(roof.speed)} GB/s`]))),
          holder,
          loops.length > 0 && note(
              "A point grows with its loop's time, and its bar is the 95% interval. A hollow one has no " +
              "verdict. Bytes are those of all loads and stores, wherever the data is: a loop above a " +
              "slope gets some of it from a nearer level.")];
}

function verdictTable(loops) {
  const figure = (value, unit = "") => element("td.seconds", {}, value && significant(value) + unit);
  const titles = [["Loop", "label"], ["Self %", "percent"], ["Bound by", "label"], ["Headroom", "seconds"],
                  ["GFLOP/s", "seconds"], ["GB/s", "seconds"], ["Function", "function"]];
  return element("div.scroll", {}, element("table", {},
      element("thead", {}, element("tr", {}, titles.map(([title, style]) => element(`th.${style}`, {}, title)))),
      element("tbody", {}, loops.map(loop => element("tr", {},
          element("td.label", {}, loopLink(loop.id)),
          element("td.percent", {}, fixed(loop.self_pct, 1)),
          element(loop.bound ? "td.label" : "td.label.long.faint", {title: loop.bound && loop.note},
                  loop.bound || `unknown: ${loop.note}`),
          figure(loop.headroom, "x"), figure(loop.gflops), figure(loop.gbytes_per_s),
          element("td.function", {title: loop.function}, briefName(loop.function, 44)))))));
}

function limitsNote(limits) {
  return note(`The roofs are those of one core of ${limits.cpu_model || limits.cpu_identity} at ` +
              `${fixed(limits.clock_ghz, 2)} GHz, measured on ${limits.measured_at.slice(0, 10)}.`);
}

function rooflinePage(settings) {
  const data = charts.roofline;
  const drawn = data.loops.filter(loop => loop.gflops);
  const warnings = [
    !data.limits && `There are no roofs: ${data.limits_note}.`,
    data.limits?.disturbed && "The node was busy when it was calibrated, so the roofs may be low.",
    !drawn.length && (data.loops.length ? "No hot loop has a measured FLOP rate, so there are no points."
                                        : "No samples fell in loops, so there are no points."),
  ].filter(Boolean).map(message => ({message}));
  return [warningList(warnings),
          (data.limits || drawn.length > 0) && card(
              "Roofline", rooflineChart(data, drawn, settings), data.limits && limitsNote(data.limits)),
          data.loops.length > 0 && card("Verdicts", verdictTable(data.loops), note(
              "Rates are those of one thread. Headroom is how many times faster a loop could be before it " +
              "meets a roof."))];
}
