// The page of one hot loop.

const MOST_CHAINS = 6;
const CHAIN_END = 10; // frames at each end of a long chain

function callerChain(frame) {
  const links = callersOf(frame).filter(caller => caller.kind !== "root").reverse().map(
      caller => caller.kind === "loop" ? loopLink(caller.loop, frameLabel(caller))
                                       : element("b", {title: caller.function}, frameLabel(caller, 40)));
  const middle = links.length - 2 * CHAIN_END;
  if (middle > 1) {
    links.splice(CHAIN_END, middle, `${middle} more`);
  }
  return links.map(link => [link, " \u203a "]);
}

function callerChains(id) {
  const frames = buildFlame(run.views.flame.levels.cluster, 0).all
      .filter(frame => frame.loop === id).sort((a, b) => b.total_pct - a.total_pct);
  if (run.facts.complete_stacks_pct === null || !frames.length) {
    return note(frames.length ? "The run has no stacks." : "Its stacks are too small to be in this file.");
  }
  return [element("dl", {}, frames.slice(0, MOST_CHAINS).map(frame => [
            element("dt", {}, element("a", {href: `#flame?frame=${frame.id}`, title: "Show in the flame graph"},
                                      `${fixed(frame.total_pct, 1)}%`)),
            element("dd.chain", {}, callerChain(frame), "this loop")])),
          frames.length > MOST_CHAINS && note(`${counted(frames.length - MOST_CHAINS, "more chain")}.`)];
}

function listingCards(parts) {
  const isAssembly = part => part[0].table.columns.some(column => column.title === "Address");
  const source = parts.find(part => !isAssembly(part));
  const hasText = source?.[0].table.columns.some(column => column.style === "code");
  return [card("Source", source && blockNodes(source), !hasText && note(
              source ? "The source of this build is not at hand. --source-map says where it is now."
                     : "There are no source lines. Build with -g, which leaves the code the same, or " +
                       "give the debug file with --debug-dir.")),
          card("Assembly", blockNodes(parts.find(isAssembly)),
               note("A sample usually lands on the instruction after the slow one."))];
}

function loopPage(settings) {
  const ids = Object.keys(run.loops);
  const id = settings.get("id");
  if (!ids.includes(id)) {
    return card(null, note("Only the hottest loops have a page here. loopscope explain --loop shows any."));
  }
  const sheet = run.loops[id];
  const [[heading, ...facts], ...listings] = splitBlocks(sheet.blocks);
  const advice = facts.filter(isAdvice);
  const load = charts.loads.find(own => own.kind === "loop" && own.name === id);
  const chart = load && loadChart(load);
  onLayout(() => chart?.draw());
  const [source, assembly] = listingCards(listings);
  const neighbour = (step, text) => ids[ids.indexOf(id) + step] && loopLink(ids[ids.indexOf(id) + step], text);
  return [
    blockHeading("h2.page", heading.text),
    element("div.controls", {}, element("a", {href: "#loops"}, "All loops"),
            neighbour(-1, "\u2039 Hotter"), neighbour(1, "Next \u203a")),
    warningList(sheet.warnings),
    element("div.columns.even", {},
        card("Advice", advice.length ? element("ol", {}, advice.map(block => element("li", {}, adviceNodes(block))))
            : note(facts.find(block => block.label === "Advice")?.text ||
                   "Nothing in its instructions stands out.")),
        card("Facts", blockNodes(facts.filter(block => !isAdvice(block) && block.label !== "Advice")))),
    source,
    element("div.columns.even", {},
        card("Callers", callerChains(id)),
        card("Load per thread", chart ? chart.nodes : note("No working thread has samples in it."))),
    assembly,
  ];
}
