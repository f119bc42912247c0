// The call tree as a flame graph that hangs from its root, with loops among its frames.

const FRAME_HEIGHT = 22;

// A call of a function by itself that would look just like the frame above it.
function repeatsCaller(frame, caller) {
  return frame.kind !== "loop" && caller.kind !== "loop" && caller.self_pct === 0 &&
         ["function", "module", "total_pct"].every(key => frame[key] === caller[key]);
}

// Returns the root, whose `all` lists every other frame. Places are in per cent of the CPU time.
function buildFlame(packed, index) {
  const root = {kind: "root", total_pct: 100, start: 0, used: 0, depth: 0, children: [], all: []};
  const byId = new Map();
  for (const frame of unpackRecords(packed, index)) {
    const caller = byId.get(frame.parent) || root;
    if (repeatsCaller(frame, caller)) {
      byId.set(frame.id, Object.assign(caller, {calls: caller.calls + 1, self_pct: frame.self_pct}));
      continue;
    }
    Object.assign(frame, {caller, start: caller.start + caller.used, used: 0, calls: 1,
                          depth: caller.depth + 1, children: []});
    caller.used += frame.total_pct;
    caller.children.push(frame);
    root.all.push(frame);
    byId.set(frame.id, frame);
  }
  return root;
}

function framePlace(frame) {
  return frame.file ? baseName(frame.file) + (frame.line ? `:${frame.line}` : "") : "";
}

function frameLabel(frame, room) {
  return frame.kind === "root" ? "All CPU time"
       : frame.kind === "loop" ? `loop ${framePlace(frame) || frame.loop}`
                               : briefName(frame.function, room) + (frame.calls > 1 ? ` \u00d7${frame.calls}` : "");
}

function describeFrame(frame, room = LONG_NAME) {
  if (frame.kind === "root") {
    return frameLabel(frame);
  }
  return [frame.kind === "loop" ? `Loop ${frame.loop} in ${briefName(frame.function, room)}`
                                : frameLabel(frame, room) + (frame.kind === "inlined" ? " (inlined)" : ""),
          [framePlace(frame), frame.module].filter(Boolean).join(", "),
          `${fixed(frame.total_pct, 1)}% \u00b1 ${fixed(frame.total_pct_error, 1)}, ` +
          `${seconds(frame.total_s)}; ${fixed(frame.self_pct, 1)}% in its own instructions`]
      .filter(Boolean).join("\n");
}

function frameColour(frame) {
  return frame.kind === "loop" ? "--loop" : categoryColour(frame.category || "system");
}

function callersOf(frame) {
  const callers = [];
  for (let above = frame.caller; above; above = above.caller) {
    callers.push(above);
  }
  return callers;
}

function drawFlame(area, focus, query, zoom) {
  const pixels = area.clientWidth / focus.total_pct;
  const shown = callersOf(focus).reverse();
  for (const pending = [focus]; pending.length;) {
    const frame = pending.pop();
    shown.push(frame);
    pending.push(...frame.children.filter(child => child.total_pct * pixels >= 1).reverse());
  }
  area.style.height = `${(largest(shown.map(frame => frame.depth)) + 1) * FRAME_HEIGHT}px`;
  replace(area, shown.map(frame => {
    const isAbove = frame.depth < focus.depth;
    const width = (isAbove ? focus : frame).total_pct * pixels;
    const left = isAbove ? 0 : (frame.start - focus.start) * pixels;
    const text = describeFrame(frame);
    const isUnmatched = query && !describeFrame(frame, Infinity).toLowerCase().includes(query);
    return withTip(element("button", {
      type: "button", "aria-label": text, onclick: () => zoom(frame),
      class: [frame.kind, isAbove && "above", isUnmatched && "unmatched"].filter(Boolean).join(" "),
      style: `left:${left}px;width:${width}px;top:${frame.depth * FRAME_HEIGHT}px;` +
             `background:var(${frameColour(frame)})`,
    }, width > 24 && frameLabel(frame, width / 6.5)), () => text);
  }));
}

function flamePage(settings) {
  const {levels, warnings} = run.views.flame;
  const area = element("div.flame");
  const [chosen, key] = [note(), element("div")];
  const search = element("input", {type: "search", placeholder: "Highlight", "aria-label": "Highlight",
                                   oninput: () => draw()});
  const reset = element("button", {type: "button", onclick: () => zoom(root)}, "Reset zoom");
  let root;
  let focus;

  function draw() {
    drawFlame(area, focus, search.value.toLowerCase(), zoom);
    reset.disabled = focus === root;
    replace(chosen, focus === root ? "Click a frame to zoom in. A frame is as wide as its CPU time, " +
                                     "with all that it calls."
                                   : linked(describeFrame(focus).replace(/\n/g, " \u00b7 ")));
  }

  function zoom(frame) {
    focus = frame;
    remember("frame", frame.id ?? "");
    document.getElementById("tip").hidden = true;
    draw();
  }

  function load(group, id) {
    root = group === "" ? buildFlame(levels.cluster, 0) : buildFlame(levels.process, Number(group));
    focus = root.all.find(frame => String(frame.id) === id) || root;
    const present = new Map(root.all.map(
        frame => [frameColour(frame), frame.kind === "loop" ? "loop" : frame.category]));
    replace(key, legend([...present].map(([colour, text]) => [colour, colour === "--other" ? "your own" : text])));
  }

  const group = levels.process ? validGroup("process", settings.get("group")) : "";
  const chooser = levels.process && groupChooser("process", group, "All processes", value => {
    remember("group", value);
    load(value);
    zoom(root);
  });
  load(group, settings.get("frame"));
  onLayout(draw);
  const omitted = levels.cluster.tables[0].omitted;
  return [warningList(warnings),
          card(null, element("div.controls", {}, chooser, search, reset), chosen, area, key),
          note("The gap at the right under the root is CPU time with no samples. Inlined calls are " +
               "in italics, and \u00d7 counts levels of recursion. Frames above main and inside MPI and OpenMP are folded away." +
               (omitted ? ` The ${counted(omitted, "smallest frame")} are not in this file.` : ""))];
}
