// The blocks of a page, which the terminal shows as headings, labelled lines and tables.

// A heading may end with a function's name, which may fill a screen.
function blockHeading(name, text) {
  return element(name, {title: text.length > LONG_NAME && text}, linked(briefName(text, LONG_NAME)));
}

// The terminal numbers a loop's advice: "Advice 1", "2" and so on.
function isAdvice(block) {
  return /^(Advice)? *\d+$/.test(block.label);
}

// Its first sentence is the advice, and the rest is the evidence and the remedy.
function adviceNodes(block) {
  const [, title, rest] = /^(.*?\)\.) (.*)$/.exec(block.text) || [null, "", block.text];
  return [element("b", {}, title), " ", rest.split(/`([^`]+)`/).map(
      (part, index) => index % 2 ? element("code", {}, part) : linked(part))];
}

// `pairs` have a label and a text.
function factList(pairs) {
  return element("dl", {}, pairs.map(pair => [
    element("dt", {}, isAdvice(pair) ? pair.label.replace(/^\D*/, "Advice ") : pair.label),
    element("dd", {}, isAdvice(pair) ? adviceNodes(pair) : linked(pair.text))]));
}

// Lists of blocks, split where the terminal leaves a blank line.
function splitBlocks(blocks) {
  const parts = [[]];
  for (const block of blocks) {
    if (block.kind === "gap") {
      parts.push([]);
    } else {
      parts[parts.length - 1].push(block);
    }
  }
  return parts.filter(part => part.length);
}

function blockNodes(blocks) {
  const nodes = [];
  for (let i = 0; i < blocks.length; i++) {
    const block = blocks[i];
    if (block.kind === "labelled") {
      const first = i;
      while (blocks[i + 1]?.kind === "labelled") {
        i++;
      }
      nodes.push(factList(blocks.slice(first, i + 1)));
    } else {
      nodes.push(block.kind === "table" ? plainTable(block.table)
               : block.kind === "heading" ? blockHeading("h2", block.text) : note(block.text));
    }
  }
  return nodes;
}

function blockCards(parts) {
  return parts.map(part => card(null, blockNodes(part)));
}
