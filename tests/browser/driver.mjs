// Usage: node driver.mjs FOLDER_WITH_NODE_MODULES CHROMIUM
// Drives Chromium through Playwright. Each line of stdin is a JSON list of a command and its
// arguments, and is answered by a line with {value} or {error}.
import {createRequire} from "node:module";
import {createInterface} from "node:readline";

const [modules, executablePath] = process.argv.slice(2);
const {chromium} = createRequire(`${modules}/`)("playwright-core");
const browser = await chromium.launch({executablePath, args: ["--disable-gpu", "--disable-quic"]});
let page;
let problems = [];

// Two frames, because a change of width lays the page out again in the next one.
const settle = () => page.evaluate(
    () => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));

const commands = {
  // Returns the milliseconds from the start of loading until the page has been drawn.
  async open(url, width, height, colorScheme) {
    await page?.context().close();
    page = await browser.newPage({viewport: {width, height}, colorScheme, offline: true});
    page.setDefaultTimeout(60000);
    page.on("console", message => problems.push(`console: ${message.text()}`));
    page.on("pageerror", error => problems.push(`error: ${error.stack}`));
    page.on("dialog", dialog => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", request => {
      if (request.url().split("#")[0] !== url.split("#")[0]) {
        problems.push(`request: ${request.url()}`);
      }
    });
    await page.goto(url);
    await settle();
    return page.evaluate(() => performance.now());
  },
  click: selector => page.locator(selector).first().click(),
  hover: (selector, x, y) => page.locator(selector).first().hover({position: {x, y}}),
  fill: (selector, text) => page.locator(selector).fill(text),
  select: (selector, index) => page.locator(selector).selectOption({index}),
  back: async () => { await page.goBack(); },
  texts: selector => page.locator(selector).allTextContents(),
  // Calls a function with the list of the elements that match.
  each: (selector, source) => page.locator(selector).evaluateAll((0, eval)(source)),
  screenshot: async (path, fullPage) => { await page.screenshot({path, fullPage}); },
  problems: () => problems.splice(0),
};

for await (const line of createInterface({input: process.stdin})) {
  const [name, ...rest] = JSON.parse(line);
  try {
    const value = await commands[name](...rest);
    await (page && ["click", "fill", "select", "back"].includes(name) && settle());
    console.log(JSON.stringify({value: value ?? null}));
  } catch (error) {
    console.log(JSON.stringify({error: error.message}));
  }
}
await browser.close();
