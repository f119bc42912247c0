// The results, and the means of making elements. Text only ever becomes text nodes and attribute
// values, never markup.

const results = JSON.parse(document.getElementById("results").textContent);
const charts = JSON.parse(document.getElementById("charts").textContent);
const run = results.run;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      node.addEventListener(name.slice(2), value);
    } else if (value !== null && value !== undefined && value !== false) {
      node.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) {
      node.append(child);
    }
  }
  return node;
}

// `name` is a tag with its classes, as in "p.note". Children may be in nested lists.
function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), {class: classes.join(" ") || null, ...attributes},
              children);
}

function replace(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

function card(title, ...children) {
  return element("section.card", {}, title && element("h2", {}, title), children);
}

function note(...children) {
  return element("p.note", {}, children);
}

function warningList(warnings) {
  return warnings.map(warning => element("p.warning", {}, warning.message));
}

// Work that needs to know how wide things are. It runs once the page is in place, and again when
// the width or the theme changes.
const layoutJobs = [];

function onLayout(job) {
  layoutJobs.push(job);
}

function fixed(value, decimals) {
  const text = value.toFixed(decimals);
  return Number(text) === 0 ? text.replace("-", "") : text;
}

function seconds(value) {
  return `${fixed(value, Math.abs(value) < 0.1 && value !== 0 ? 3 : 2)} s`;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

// Leaves out the template arguments that lie `deepest` brackets deep or more.
function withoutArguments(name, deepest) {
  let depth = 0;
  const kept = name.split(/(\boperator ?(?:<=>|<<?=?|>>?=?|->\*?)|->|[<>])/).map(part => {
    if (part === "<") {
      depth++;
      return depth < deepest ? part : depth === deepest ? "\u2039\u2026\u203a" : "";
    }
    const isKept = depth < deepest;
    depth -= part === ">" && depth > 0;
    return isKept ? part : "";
  });
  return depth ? name : kept.join("");
}

// A function's name in about `room` characters. Its parameters go first, then its template
// arguments, then its outer scopes.
function briefName(name, room) {
  const parameters = /(\boperator|[^ :(])\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)( const)?(?=$| \[)/;
  const steps = [text => text.replace(parameters, (all, before) => before === "operator" ? all : before),
                 ...[3, 2, 1].map(deepest => text => withoutArguments(text, deepest))];
  name = steps.reduce((text, step) => text.length > room ? step(text) : text, name);
  const scope = /^[\w\u2039\u2026\u203a]+::/;
  while (name.length > room && scope.test(name)) {
    name = name.replace(scope, "");
  }
  return name;
}

// The room for a name that has a line or two to itself.
const LONG_NAME = 160;

const CATEGORIES = ["application", "library", "math", "memory", "string", "io", "system", "pthread",
                    "tbb", "openmp", "mpi"];

// The style sheet's variable for a category. Users' own share one.
function categoryColour(category) {
  return `--${CATEGORIES.includes(category) ? category : "other"}`;
}

function colourOf(variable) {
  return getComputedStyle(document.documentElement).getPropertyValue(variable);
}

// `entries` are pairs of a colour's variable and a text.
function legend(entries) {
  return element("div.legend", {}, entries.map(([colour, text]) => element(
      "span", {}, element("i", {style: `background:var(${colour})`}), text)));
}

// Buttons of which one is pressed. `choices` are {value, disabled}.
function switcher(label, choices, current, choose) {
  const buttons = choices.map(choice => element("button", {
    type: "button", "aria-pressed": String(choice.value === current),
    disabled: choice.disabled && "", title: choice.disabled || null,
    onclick: event => {
      buttons.forEach(button => button.setAttribute("aria-pressed", button === event.target));
      choose(choice.value);
    },
  }, choice.value[0].toUpperCase() + choice.value.slice(1)));
  return element("span.switch", {role: "group", "aria-label": label}, buttons);
}

// Shows what `describe` returns for the pointer's place, if anything.
function withTip(node, describe) {
  const tip = document.getElementById("tip");
  const show = event => {
    const text = describe(event);
    tip.hidden = !text;
    tip.textContent = text || "";
    const below = event.clientY + 16;
    tip.style.left = "0";
    tip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${below + tip.offsetHeight > innerHeight ? below - 28 - tip.offsetHeight : below}px`;
  };
  return fill(node, {onpointermove: show, onpointerdown: show,
                     onpointerleave: () => { tip.hidden = true; }}, []);
}

// The address holds the page and its settings, so that Back returns to them.
function readAddress() {
  const [page, query] = location.hash.slice(1).split("?");
  return {page, settings: new URLSearchParams(query)};
}

function remember(name, value) {
  const {page, settings} = readAddress();
  if (value === "") {
    settings.delete(name);
  } else {
    settings.set(name, value);
  }
  history.replaceState(null, "", `#${page}?${settings}`);
}

function loopLink(id, text = id) {
  return run && Object.keys(run.loops).includes(id)
      ? element("a", {href: `#loop?id=${encodeURIComponent(id)}`}, text) : text;
}

// Prose in which the ids of loops lead to their pages.
function linked(text) {
  return text.split(/\b([a-z]{3}-[0-9a-f]+)\b/).map((part, index) => index % 2 ? loopLink(part) : part);
}
