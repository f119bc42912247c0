// The blocks of a page, which the terminal shows as headings, labelled lines and tables.

// `pairs` have a label and a text.
function factList(pairs) {
  return element("dl", {}, pairs.map(pair => [element("dt", {}, pair.label),
                                              element("dd", {}, linked(pair.text))]));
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
               : block.kind === "heading" ? element("h2", {}, linked(block.text)) : note(block.text));
    }
  }
  return nodes;
}

function blockCards(parts) {
  return parts.map(part => card(null, blockNodes(part)));
}
