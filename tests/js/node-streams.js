// Streams: order of events, back pressure, errors, pipelines, iteration, and what is built on them.
const { Readable, Writable, Transform, PassThrough, Duplex, pipeline, finished, promises, compose } = require("stream");
const { once } = require("events");
const readline = require("readline");
const zlib = require("zlib");
const { text, buffer } = require("stream/consumers");
const { StringDecoder } = require("string_decoder");

function watch(stream, log, ...events) {
  for (const event of events) stream.on(event, (value) => log.push(value === undefined ? event : `${event}:${value.code ?? value}`));
  return new Promise((resolve) => stream.on("close", () => resolve(console.log(log.join(" ")))));
}

(async () => {
  let next = 0;
  await watch(new Readable({ read() { this.push(next < 3 ? `${next++}` : null); } }), [], "data", "end", "close", "resume");

  let log = [];
  const slow = new Writable({ highWaterMark: 2, write: (chunk, _, done) => setImmediate(done), final: (done) => (log.push("final"), done()) });
  log.push(slow.write("a"), slow.write("b", () => log.push("written")));
  slow.once("drain", () => slow.end("c", () => log.push("ended")));
  await watch(slow, log, "drain", "finish", "close");

  log = [];
  const batched = new Writable({ writev: (writes, done) => (log.push(writes.length), done()) });
  batched.cork(), batched.write("a"), batched.write("b"), batched.end(), batched.write("late");
  await watch(batched, log, "error", "finish", "close");

  const paused = new PassThrough().end("abcde");
  await once(paused, "readable");
  const head = paused.read(2);
  paused.unshift("X");
  console.log(head, paused.read(9), paused.read());

  const bytes = [...Buffer.from("añ😀")].map((byte) => Buffer.of(byte));
  console.log(await Readable.from(bytes, { objectMode: false }).setEncoding("utf8").reduce((all, part) => all + part));
  console.log(["utf8", "utf16le", "base64"].map((name) => { const d = new StringDecoder(name); return bytes.map((b) => d.write(b)).concat(d.end()).join("|"); }));

  const upper = () => new Transform({ transform: (chunk, _, done) => done(null, `${chunk}`.toUpperCase()), flush: (done) => done(null, "!") });
  console.log(await promises.pipeline(["a", "b"], upper(), async function* (all) { for await (const c of all) yield `${c}`.toLowerCase(); }, text));
  console.log(await text(compose(upper(), upper()).end("x")), await text(Duplex.from(async function* (all) { yield* all; }).end("y")));

  const [source, sink] = [new PassThrough(), new Writable({ write: (_, __, done) => done(new Error("full")) })];
  source.write("x");
  console.log(await new Promise((resolve) => pipeline(source, sink, (error) => resolve([error.message, source.destroyed, sink.destroyed]))));
  console.log(await new Promise((resolve) => finished(new PassThrough().destroy(), (error) => resolve(error.code))));
  console.log(await new Readable({ read() {}, signal: AbortSignal.abort() }).toArray().catch((error) => error.name));

  let [made, most] = [0, 0];
  const eager = new Readable({ objectMode: true, highWaterMark: 2, read() { this.push(made < 30 ? ++made : null); } });
  await promises.pipeline(eager, new PassThrough({ objectMode: true, highWaterMark: 1 }),
    new Writable({ objectMode: true, highWaterMark: 1, write: (item, _, done) => ((most = Math.max(most, made - item)), setImmediate(done)) }));
  console.log("held back:", most < 8, await Readable.from([1, 2, 3, 4, 5]).filter((n) => n % 2).map(async (n) => n * 2).drop(1).take(1).toArray());

  console.log(await Array.fromAsync(readline.createInterface({ input: Readable.from(["a\r", "\nb\n\nl", "ast"]) })));
  const keyboard = new PassThrough();
  const answer = require("readline/promises").createInterface({ input: keyboard, output: new PassThrough(), terminal: true }).question("? ");
  keyboard.write("ac\x1b[Db\x05dx\x7f\r");
  console.log(await answer);

  const plain = Buffer.alloc(70000, "squeeze");
  const packed = await buffer(Readable.from([plain, plain]).pipe(zlib.createGzip()));
  console.log((await buffer(zlib.createUnzip().end(Buffer.concat([packed, packed])))).length, zlib.inflateRawSync(zlib.deflateRawSync(plain)).equals(plain));
  console.log(`${zlib.inflateSync(Buffer.from("eJzLSM3JyQcABiwCFQ==", "base64"))}`, zlib.crc32("hello"), zlib.gunzipSync(zlib.gzipSync("")).length);
  for (const [input, options] of [[packed.subarray(0, 30)], ["not gzip"], [packed, { maxOutputLength: 10 }]]) {
    console.log(await new Promise((resolve) => zlib.gunzip(input, options, (error) => resolve(`${error.code} ${error.message}`))));
  }
})();
