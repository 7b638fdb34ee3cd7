// Acorn, Chrome DevTools' profile model and VS Code's heap parser judge the files that propfan writes.
import assert from "node:assert/strict";
import { globSync, readFileSync, statSync } from "node:fs";
import { delimiter } from "node:path";
import { test } from "node:test";
import { CPUProfileDataModel } from "@paulirish/trace_engine/models/cpu_profile/CPUProfileDataModel.js";
import * as heapParser from "@vscode/v8-heap-parser";
import { parse } from "acorn";
import { example, input, propfan, scratch } from "./common.js";

function acorn(text, sourceType) {
  try {
    return JSON.stringify(parse(text, { ecmaVersion: "latest", sourceType }), (_, it) =>
      typeof it === "bigint" ? null : it,
    );
  } catch {}
}

const folders = process.env.AST_FOLDERS?.split(delimiter) ?? [
  input(""),
  "node_modules/acorn",
  "node_modules/chrome-remote-interface",
];
for (const folder of folders) {
  test(`ast is acorn's, to the byte, for ${folder}`, (t) => {
    const counts = { script: 0, module: 0, refused: 0 };
    for (const file of globSync(`${folder}/**/*.{js,cjs,mjs}`).filter((file) => statSync(file).isFile())) {
      const text = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
      const asScript = file.endsWith(".mjs") ? undefined : acorn(text, "script");
      const expected = asScript ?? acorn(text, "module");
      const run = () => propfan("ast", ...(asScript ? [] : ["--module"]), file).trimEnd();
      counts[asScript ? "script" : expected ? "module" : "refused"]++;
      if (!expected) assert.throws(run, /SyntaxError/, file);
      const actual = expected && run();
      if (actual === expected) continue;
      let at = 0;
      while (actual[at] === expected[at]) at++;
      assert.equal(...[actual, expected].map((json) => `${file}: ${json.slice(Math.max(0, at - 150), at + 150)}`));
    }
    t.diagnostic(JSON.stringify(counts));
    assert.ok(counts.script + counts.module > 0);
  });
}

test("DevTools reads a profile, and finds the time in an inlined function", () => {
  propfan(`--cpu-prof=${scratch("a.cpuprofile")}`, input("inlined.js"));
  const model = new CPUProfileDataModel(JSON.parse(readFileSync(scratch("a.cpuprofile"), "utf8")));
  const heavy = model
    .nodes()
    .filter((node) => node.functionName === "heavy")
    .sort((a, b) => b.self - a.self)[0];
  assert.equal(heavy.parent.functionName, "outer");
  assert.ok(heavy.url.endsWith("/inlined.js") && heavy.lineNumber === 0);
  assert.ok(heavy.self > heavy.parent.self, `${heavy.self} of ${model.total}`);
});

test("VS Code's parser reads a snapshot, and finds what the leaks retain", () => {
  propfan(`--heap-snapshot=${scratch("a.heapsnapshot")}`, example("leaks.js"));
  const groups = heapParser.decode_bytes(readFileSync(scratch("a.heapsnapshot"))).get_class_groups(0, 1000, false);
  const retained = (name) => Number(groups.find((group) => group.name() === name).retained_size);
  assert.ok(retained("Array") > 6_400_000 && retained("Map") > 1_200_000, `${retained("Array")} ${retained("Map")}`);
});
