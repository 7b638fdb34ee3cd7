// The built-in modules, as far as they go.
const assert = require("node:assert");
const EventEmitter = require("events");
const fs = require("fs");
const path = require("path");
const { fileURLToPath, pathToFileURL } = require("url");
const show = (...values) => console.log(JSON.stringify(values));
const codeOf = (work) => {
  try {
    work();
  } catch (error) {
    return error.code;
  }
};

for (const name of ["/a/b.tar.gz", "a//b/../c/", "../x", "/", "", ".rc", "/a"]) {
  show(path.normalize(name), path.dirname(name), path.basename(name), path.extname(name), path.join("p", name));
}
show(path.relative("/a/b/c", "/a/d"), path.resolve("/a", "b", "/c", "../d"), path.parse("/a/b.c"));

const bytes = Buffer.from("añ😀");
show(["hex", "base64", "base64url", "latin1", "utf8"].map((encoding) => bytes.toString(encoding)));
show(Buffer.concat([bytes.subarray(0, 1), Buffer.from("_-8", "base64")]), bytes.readUInt16BE(1), bytes.indexOf("😀"), Buffer.alloc(3, "ab"));
const decoder = new TextDecoder();
show([...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })), new TextEncoder().encodeInto("añ😀", new Uint8Array(5)));

for (const text of ["../x y?q=é#f", "//Other:80/./a", "?only", "mailto:a@b", "file:///a/%2e%2e/b"]) show(new URL(text, "http://u:p@host:8/a/b/c?z"));
show(fileURLToPath(pathToFileURL("/a b/#%?")), codeOf(() => new URL("relative")));

show(codeOf(() => fs.readFileSync("/no/such/file")), codeOf(() => fs.readFileSync(__dirname)), fs.statSync(__filename).isFile());
show(fs.readdirSync(__dirname).includes(path.basename(__filename)), codeOf(() => require("node:missing")));
show(codeOf(() => assert.deepStrictEqual([new Set([{ a: 1 }])], [new Set([{ a: 1 }])])), codeOf(() => assert.deepStrictEqual([0], [-0])));
show(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab]/.test(crypto.randomUUID()), crypto.randomUUID() === crypto.randomUUID());

const emitter = new EventEmitter().once("event", show).prependListener("event", () => show("first"));
show(emitter.emit("event", 1), emitter.emit("event", 2), emitter.emit("other"));

performance.mark("start", { startTime: 5 });
performance.mark("end", { startTime: 12 });
performance.measure("span", "start", "end");
show(performance.getEntriesByName("span").map(({ startTime, duration }) => [startTime, duration]));

fs.readFile("/no/such/file", (error) => {
  setTimeout(() => show("timeout"));
  setImmediate(() => show("immediate"));
  queueMicrotask(() => show("microtask"));
  process.nextTick(() => show("tick", error.code));
});
