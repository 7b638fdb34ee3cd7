// Drives the page of `propfan explain` in Chromium, which CHROMIUM names or is on PATH.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { example, propfan, scratch } from "./common.js";

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

async function open(t, program) {
  propfan("explain", program, "-o", scratch("report.html"));
  const [page, faults] = [await browser.newPage({ viewport: { width: 1500, height: 900 } }), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(pathToFileURL(scratch("report.html")).href);
  const go = async (view) => {
    await page.click(`nav a[href="#${view}"]`);
    await page.waitForSelector(`main[data-shown="#${view}"]`);
  };
  return { page, go, text: async (selector) => (await page.locator(selector).allTextContents()).join("\n") };
}

test("a finding leads to its line, which lights up in every pane", async (t) => {
  const { page, go, text } = await open(t, example("shape-change.js"));
  await page.click(".finding.deopt .excerpt");
  await page.waitForSelector('[data-pane="Source"] .lit');
  const lit = {
    Source: /boxes\[i >>> 26\]/,
    Tokens: /width\s+name/,
    Tree: /MemberExpression/,
    Scopes: /sum/,
    Bytecode: /GetNamed/,
    Feedback: /\{height, width\}/,
    IR: /Check/,
    "Machine code": /cmp/,
  };
  for (const [pane, pattern] of Object.entries(lit)) assert.match(await text(`[data-pane="${pane}"] .lit`), pattern);
  await page.click('[data-pane="Source"] .row:has-text("return sum")');
  assert.match(await text('[data-pane="Bytecode"] .lit'), /^\s*\d+Return r\d+$/);
  await go("timeline");
  assert.ok((await page.locator("svg .mark.deopt").count()) > 0);
  await go("shapes");
  assert.match(await text("svg text"), /height, width/);
  await go("flame");
  assert.match(await text(".flames button"), /total/);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.click("#theme");
  assert.notEqual(await background(), light);
});

test("tasks are in the order that they ran", async (t) => {
  const { page, go } = await open(t, example("event-order.js"));
  await go("tasks");
  const jobs = await page.locator(".job").allTextContents();
  assert.match(
    jobs.slice(0, 6).join(" "),
    /^1script\S+ level\):1 2tick\S+:12 3microtask\S+:8 4microtask\S+:8 5timer\S+:7 6timer\S+:7$/,
  );
});

test("what the program wrote stays text", async (t) => {
  const markup = "</script><img src=x onerror=alert(1)><!--";
  const program = `const o = { ${JSON.stringify(markup)}() { return 1 }, a: 1 }; o[${JSON.stringify(markup)}](); delete o[${JSON.stringify(markup)}];\nfunction skipped() {}`;
  writeFileSync(scratch("<b>.js"), program);
  const { page, go, text } = await open(t, scratch("<b>.js"));
  for (const view of ["findings", "shapes", "timeline", "tasks", "flame", "code"]) {
    await go(view);
    assert.equal(await page.locator("img, h1 b").count(), 0);
  }
  assert.ok((await text("aside .name")).includes(markup));
  await page.click('aside .row:has-text("skipped")');
  await page.waitForSelector('[data-pane="Bytecode"]:has-text("Only preparsed")');
});
