// What the charts are drawn with: canvases, bars with whiskers, and curves.

// A canvas as wide as its place. `paint` gets its context and width, in CSS pixels.
function makeCanvas(label, height, paint) {
  const canvas = element("canvas", {role: "img", "aria-label": label});
  const draw = () => {
    canvas.style.cssText = `width:100%;height:${height()}px`;
    const width = canvas.clientWidth;
    canvas.width = width * devicePixelRatio;
    canvas.height = height() * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${getComputedStyle(document.body).fontFamily}`;
    context.textBaseline = "middle";
    paint(context, width);
  };
  return {canvas, draw};
}

// Round values from `low` to `high`, at most about `count` of them.
function roundTicks(low, high, count) {
  const rough = (high - low) / Math.max(count, 1);
  if (!(rough > 0)) {
    return [low];
  }
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high * (1 + 1e-9) && ticks.length <= count + 1; i++) {
    ticks.push(Number((i * step).toPrecision(10)));
  }
  return ticks;
}

// Each bar has a `label`, a `value` and a `text`, and may have a whisker from `low` to `high`, a
// `colour` and a `title`. `mark` is a value to draw a line at.
function barChart(bars, mark) {
  const scale = 100 / (largest(bars.map(bar => Math.max(bar.value, bar.high ?? 0, mark ?? 0))) || 1);
  const percent = value => `${Math.max(value, 0) * scale}%`;
  return element("div.bars", {}, bars.map(bar => [
    element("span.what", {title: bar.title}, bar.label),
    element("span.track", {},
            element("span.fill", {style: `width:${percent(bar.value)};` +
                                         `background:var(${bar.colour || "--application"})`}),
            bar.high > bar.low && element("span.whisker", {
              style: `left:${percent(bar.low)};width:${percent(bar.high - Math.max(bar.low, 0))}`}),
            mark !== undefined && element("span.mark", {style: `left:${percent(mark)}`})),
    element("span", {}, bar.text),
  ]));
}

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Points have `x`, `y`, `ideal`, `low`, `high`, `isHollow` and `tip`. Wide ranges of x get
// logarithmic axes, on which the ideal is still straight.
function drawCurve(width, points, options) {
  const [height, left, right, top, bottom] = [250, 46, 18, 10, 40];
  const xs = [...new Set(points.map(point => point.x))].sort((a, b) => a - b);
  const isWide = xs[xs.length - 1] / xs[0] > 8;
  const isLogY = isWide && options.growsWithX;
  const axis = (low, high, isLog, from, to) => {
    const map = isLog ? Math.log : value => value;
    return value => from + (to - from) * (high > low ? (map(value) - map(low)) / (map(high) - map(low)) : 0.5);
  };
  const highest = largest(points.map(point => Math.max(point.high, point.ideal))) * 1.05;
  const lowest = isLogY ? Math.min(1, ...points.map(point => point.low)) / 1.05 : 0;
  const x = axis(xs[0], xs[xs.length - 1], isWide, left + 14, width - right);
  const y = axis(lowest, highest, isLogY, height - bottom, top);
  const stride = Math.ceil(Math.log2(highest) / 7);
  const yTicks = !isLogY ? roundTicks(0, highest, 6) : Array.from(
      {length: Math.floor(Math.log2(highest) / stride) + 1}, (_, i) => 2 ** (i * stride));
  let lastLabel = -Infinity;
  const xTicks = xs.filter(value => x(value) - lastLabel > 30 && (lastLabel = x(value)));
  const line = (name, of) => shape("polyline", {
    class: name, points: points.map(point => `${x(point.x)},${y(of(point))}`).join(" ")});
  return shape("svg", {width, height, role: "img", "aria-label": options.label},
      yTicks.map(tick => [
        shape("line", {class: "grid", x1: left, x2: width, y1: y(tick), y2: y(tick)}),
        shape("text", {x: left - 6, y: y(tick) + 4, "text-anchor": "end"}, tick + options.unit)]),
      xTicks.map(tick => shape("text", {x: x(tick), y: height - bottom + 16, "text-anchor": "middle"}, tick)),
      shape("text", {x: (left + width) / 2, y: height - 4, "text-anchor": "middle"}, options.xLabel),
      line("ideal", point => point.ideal), line("curve", point => point.y),
      points.map(point => [
        shape("path", {class: "range", d: `M${x(point.x) - 7} ${y(point.low)}h14h-7V${y(point.high)}h-7h14`}),
        withTip(shape("circle", {class: point.isHollow && "hollow", cx: x(point.x), cy: y(point.y), r: 4}),
                () => point.tip)]));
}

function curveChart(points, options) {
  const holder = element("div", {style: "overflow:hidden"});
  onLayout(() => replace(holder, drawCurve(holder.clientWidth, points, options)));
  return holder;
}
