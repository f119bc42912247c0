// The pages, the way between them, and the theme.

function tablePage(name, title, explanation) {
  const hasRows = run.views[name].levels.cluster.tables[0].rows.length > 0;
  return (hasRows || name === "loops") && {name, title, make: settings => viewPage(name, explanation, settings)};
}

function runPages() {
  const error = "+/- is half the 95% interval of the share, in points.";
  return [
    {name: "overview", title: "Overview", make: overviewPage},
    tablePage("loops", "Loops", "Self is a loop's own instructions. Nest adds its nested loops, and " +
              `Total also what they call. ${error} The hottest loops link to their pages.`),
    tablePage("functions", "Functions", `Self is a function's own instructions, and Total adds what it calls. ${error}`),
    {name: "roofline", title: "Roofline", make: rooflinePage},
    {name: "flame", title: "Flame graph", make: flamePage},
    {name: "timeline", title: "Timeline", make: timelinePage},
    {name: "balance", title: "Balance", make: balancePage},
    tablePage("mpi", "MPI", `The time in each MPI call, by the place that makes it. ${error}`),
    tablePage("lines", "Lines", `Code with no line information has one row for its function. ${error}`),
    tablePage("categories", "Categories", `All that runs below an MPI call counts as MPI. ${error}`),
    tablePage("threads", "Threads", "Preempted is the part of Off CPU in which a thread was ready to run."),
    {name: "machine", title: "Machine", make: machinePage},
    {name: "loop", tab: "loops", make: loopPage},
  ];
}

const PAGES = [
  results.lead && {name: "result", title: results.lead.title.split(":")[0], make: leadPage},
  ...(run ? runPages() : []),
].filter(Boolean);

function layOut() {
  layoutJobs.forEach(job => job());
}

function showPage() {
  const address = readAddress();
  const page = PAGES.find(own => own.name === address.page) || PAGES[0];
  if (page.name !== address.page) {
    history.replaceState(null, "", `#${page.name}`);
  }
  replace(document.getElementById("tabs"), PAGES.length > 1 && PAGES.filter(own => own.title).map(
      own => element("a", {href: `#${own.name}`, "aria-current": own.name === (page.tab || page.name) && "page"},
                     own.title)));
  layoutJobs.length = 0;
  document.getElementById("tip").hidden = true;
  replace(document.getElementById("main"), run?.caption && page.name !== "result" && note(run.caption),
          page.make(address.settings));
  layOut();
}

function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  document.getElementById("theme").textContent = isDark ? "Light" : "Dark";
  layOut();
}

function start() {
  const title = results.lead ? results.lead.title : run.command;
  document.title = `${title} \u2013 loopscope`;
  fill(document.getElementById("title"), {title}, [title]);
  document.getElementById("footer").textContent = `Made by loopscope ${results.version}`;

  const darkness = matchMedia("(prefers-color-scheme: dark)");
  setTheme(darkness.matches);
  darkness.addEventListener("change", () => setTheme(darkness.matches));
  document.getElementById("theme").addEventListener(
      "click", () => setTheme(!document.documentElement.classList.contains("dark")));

  if (!location.hash && run?.first_view) {
    history.replaceState(null, "", `#${run.first_view === "tree" ? "flame" : run.first_view}?by=${run.first_level}`);
  }
  showPage();
  addEventListener("hashchange", () => {
    showPage();
    scrollTo(0, 0);
  });
  // A scroll bar that comes or goes changes the width too.
  const main = document.getElementById("main");
  let width = main.clientWidth;
  new ResizeObserver(() => {
    if (main.clientWidth !== width) {
      width = main.clientWidth;
      requestAnimationFrame(layOut);
    }
  }).observe(main);
}

start();
