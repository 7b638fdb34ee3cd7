// Formatting, assertions, bytes, URLs, hashes, cloning, events and contexts, as Node has them.
const util = require("util");
const assert = require("assert");
const crypto = require("crypto");
const path = require("path");
const url = require("url");
const vm = require("vm");
const querystring = require("querystring");
const { log } = console;
const attempt = (work) => {
  try {
    return work();
  } catch (error) {
    return `${error.name} ${error.code}: ${error.message}`;
  }
};

log(new Map([[1, { a: 2 }]]).entries(), new Set("a").values(), new Proxy({ a: 1 }, {}), new ArrayBuffer(2), new DataView(new ArrayBuffer(1)), Object(1n));
log(new (class A extends Map {})(), new WeakRef({}), async function* g() {}, Object.create(null), { [Symbol("s")]: 1, "a-b": [, 1] }, (function () { return arguments; })(1));
log(Array.from({ length: 120 }, (_, i) => i), new Float32Array(2), { a: { b: { c: [1], d: new Map([[1, 1]]), e: {} } } });
log(util.inspect({ n: 1, s: "s", d: new Date(0), u: undefined, f() {}, [Symbol("k")]: null }, { colors: true, breakLength: Infinity }));
log(util.inspect({ get a() { return 1; }, b: 1234567 }, { getters: true, numericSeparator: true }), util.inspect([1], { showHidden: true }), util.inspect("abc", { maxStringLength: 1 }));
log(util.format("%s %s %d %i %j %%", { a: { b: 1 } }, 5n, "1.5", 2.5, [1], "rest"), util.styleText(["bold", "red"], "x", { validateStream: false }), util.stripVTControlCharacters("\x1b[1mx"));
console.table([{ a: 1, b: "中" }, { a: 2, c: [1] }, 3]);
log(util.parseArgs({ args: ["-vn5", "--tag=a", "--tag", "b", "--", "-x"], allowPositionals: true,
  options: { v: { type: "boolean" }, n: { type: "string" }, tag: { type: "string", multiple: true }, d: { type: "string", default: "d" } } }));
log(util.types.isAsyncFunction(async () => {}), util.types.isUint8Array(Buffer.of()), util.types.isBoxedPrimitive({}), { ...util.parseEnv("A=1 # c\nexport B='x y'")});

for (const failing of [
  () => assert.strictEqual(1, 2), () => assert.strictEqual("hello world", "hello there"), () => assert.strictEqual({}, {}), () => assert.strictEqual(1, 2, "own"),
  () => assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 1, b: [1, 3], c: 0 }), () => assert.deepEqual([1], [2]), () => assert.notStrictEqual(1, 1),
  () => assert.deepStrictEqual("a\nb", "a\nc"), () => assert.deepStrictEqual([], {}), () => assert.equal(1, 2), () => assert.match("a", /b/), () => assert.ok(1 > (2)),
  () => assert.throws(() => {}, TypeError), () => assert.throws(() => null.x, { name: "RangeError" }), () => assert.ifError(0),
  () => assert.deepEqual({ a: "1" }, { a: 1 }), () => assert.partialDeepStrictEqual({ a: [1, 2, 3], b: 1 }, { a: [1, 3] }),
]) log(attempt(failing));

const bytes = Buffer.alloc(8);
log(bytes.writeIntLE(-2, 0, 3), bytes.writeUInt16BE(258, 3), bytes.write("é😀", 5), bytes, bytes.readIntLE(0, 3), bytes.readBigUInt64BE(), bytes.lastIndexOf(255));
log(Buffer.from("YW Jj\nZA", "base64"), Buffer.from("abz1", "hex"), Buffer.from("abcd").swap16(), bytes.map((byte) => byte) instanceof Buffer, Buffer.byteLength("é", "hex"));
for (const work of [() => bytes.readUInt32LE(5), () => bytes.writeUInt8(256), () => Buffer.from(1), () => bytes.toString("x"), () => btoa("中"), () => atob(" YQ ")]) log(attempt(work));
log(new TextDecoder("shift_jis").decode(Uint8Array.of(0x82, 0xa0)), new TextDecoder("utf-16le").decode(Uint8Array.of(255, 254, 97, 0)));
log(attempt(() => new TextDecoder("utf8", { fatal: true }).decode(Uint8Array.of(255))));

const address = new URL("https://u:p@bücher.example:443/a/../b c?x=1&x=2#h");
address.searchParams.set("x", "é &"), (address.port = "8"), (address.protocol = "http");
log(address, `${url.pathToFileURL("/a b/[~^|]?#%/")}`, URL.canParse("//x"), [...new URLSearchParams({ a: 1 })]);
for (const text of ["http://a:b@Host:80/p q?x=1#h", "/p?x", "//h/p", "mailto:a@b.c", "file:///a", "http://[::1]"]) log(JSON.stringify(url.parse(text)));
log(url.resolve("/a/b", "../c"), url.resolve("a/b", "c"), url.format({ protocol: "https", hostname: "h", pathname: "p", query: { a: [1, 2] } }));
log(querystring.parse("a=1&a=2&b=%zz+c&d"), querystring.stringify({ a: [1, "é"], b: null }));
const { win32 } = path;
log(win32.parse("C:\\a/b.c"), win32.join("C:", "a", "..", "b"), win32.resolve("C:\\a", "\\b"), win32.relative("C:\\a\\B", "c:\\A\\c"), win32.normalize("//s/h/a/../b"));
log(path.join("a", "", "./b/"), path.resolve("/a/", "b/"), path.relative("/", "/a"), path.basename("/a.js/", ".js"), path.matchesGlob("a/b/c.js", "a/**/*.js"), attempt(() => path.join(1)));

const hash = crypto.createHash("sha256").update("a");
log(hash.copy().update("62", "hex").digest("base64"), hash.digest("hex"), attempt(() => hash.digest()));
log(["md5", "SHA1", "sha512-256", "sha3-224"].map((name) => crypto.hash(name, "é")), crypto.createHmac("sha384", "k".repeat(200)).update("m").digest("hex"));

const original = { map: new Map([[1, new Date(0)]]), view: new Uint16Array(2), list: [, /a/g] };
log(structuredClone((original.self = original)), structuredClone(new RangeError("r")) instanceof RangeError, attempt(() => structuredClone(Symbol("s"))));
const [target, controller] = [new EventTarget(), new AbortController()];
target.addEventListener("e", (event) => (log(event.detail), event.preventDefault()), { signal: controller.signal });
const fire = () => target.dispatchEvent(new CustomEvent("e", { detail: "heard", cancelable: true }));
log(fire(), controller.abort(), fire(), attempt(() => AbortSignal.any([controller.signal]).throwIfAborted()));

const context = vm.createContext({ given: 1, log });
log(vm.runInContext("var made = given++; function f() { return given } let hidden = 1; implicit = [] instanceof Array; typeof process", context));
context.given = 7;
log(context.made, context.f(), "hidden" in context, context.implicit, vm.runInContext("[hidden]", context) instanceof Array, vm.compileFunction("return a", ["a"])(3));
log(attempt(() => vm.runInNewContext("for (;;) try { for (;;); } catch {}", {}, { timeout: 5 })));
log(attempt(() => assert.deepStrictEqual([..."abcdefgh1ijklmnop"], [..."abcdefgh2ijklmnop"])), util.inspect(Object.assign(new Error("e"), { stack: "" }), { colors: true }));
log(["1.2.3.4", "1.2.3.04", "1.2.3", "::1", "fe80::1%eth0", ":::"].map(require("net").isIP), Buffer.from("abc").latin1Slice(1), util.inspect(process.env)[0]);
const v8 = require("v8");
log(v8.deserialize(v8.serialize([original, -0, NaN, 2n, undefined, "\ud800", new Set([null]), Object("s"), Buffer.from("b")])));
