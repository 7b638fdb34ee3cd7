// The file system in its three forms, and its errors.
const fs = require("fs");
const { join } = require("path");
const { pipeline } = require("stream/promises");
const { promisify } = require("util");

const root = fs.realpathSync(fs.mkdtempSync(join(require("os").tmpdir(), "é f-")));
process.chdir(root);
const explain = ({ message, code, syscall, path, dest }) => console.log(message, "|", code, syscall, path, dest);

console.log(fs.mkdirSync("a/b", { recursive: true }) !== undefined, fs.mkdirSync("a/b", { recursive: true }));
fs.writeFileSync("a/x.txt", "\uFEFFone\r\n", { mode: 0o600 });
fs.appendFileSync(require("url").pathToFileURL("a/x.txt"), "74776f", "hex");
fs.symlinkSync("x.txt", "a/link");
fs.utimesSync("a/x.txt", 1, new Date(2500));
const stats = fs.statSync("a/link");
console.log([fs.readFileSync("a/link", "utf8"), fs.readFileSync("a/link")], stats.size, stats.mtime, stats.mode.toString(8), fs.lstatSync("a/link").isSymbolicLink());
console.log(fs.statSync("a/link", { bigint: true }).mtimeNs, fs.statSync("no", { throwIfNoEntry: false }), fs.readlinkSync("a/link"), fs.existsSync({}));
fs.cpSync("a", "c", { recursive: true, filter: (path) => !path.endsWith("link") });
console.log(fs.readdirSync(".", { recursive: true }).sort(), fs.globSync("**/*.{txt,md}").sort());
console.log(fs.readdirSync("a", { withFileTypes: true }).map((entry) => `${entry.parentPath} ${entry.name} ${entry.isDirectory()}`));

const [fd, bytes] = [fs.openSync("rw", "w+"), Buffer.alloc(4, ".")];
console.log(fs.writeSync(fd, "añcdef"), fs.writeSync(fd, Buffer.from("XY"), 1, 1, 3), fs.readSync(fd, bytes, 1, 2, 3), `${bytes}`);
fs.ftruncateSync(fd, 1), fs.closeSync(fd);

for (const [name, ...values] of [["readFile", "no"], ["readdir", "rw"], ["mkdir", "a"], ["rmdir", "a"], ["rename", "no", "to"], ["stat", "no"],
  ["open", "rw", "wx"], ["copyFile", "rw", "a/x.txt", 1], ["access", "no"], ["fstat", 9999], ["readFile", {}], ["open", "rw", "q"], ["writeFile", "rw", 1]]) {
  try {
    console.log("no error", fs[`${name}Sync`](...values));
  } catch (error) {
    explain(error);
  }
}

(async () => {
  await fs.promises.unlink("no").catch(explain);
  await promisify(fs.rm)("a").catch(({ code }) => console.log(code));
  await fs.promises.readFile("rw", { signal: AbortSignal.abort() }).catch(({ name }) => console.log(name));
  const handle = await fs.promises.open("h", "w+");
  await handle.writeFile(["one\n", "two\n"]);
  console.log(await handle.read(Buffer.alloc(2), 0, 2, 1).then(({ bytesRead, buffer }) => [bytesRead, buffer]), (await handle.stat()).size);
  console.log(await Array.fromAsync(handle.readLines({ start: 0 })));
  await handle.close();
  const copy = fs.createWriteStream("copy");
  await pipeline(fs.createReadStream("h", { start: 1, end: 5, highWaterMark: 2 }), copy);
  console.log([await promisify(fs.readFile)("copy", "latin1")], copy.bytesWritten, copy.closed);
  await fs.createReadStream("no").toArray().catch(explain);
  console.log((await Array.fromAsync(await fs.promises.opendir("c"), (entry) => entry.name)).sort());
  await fs.promises.rm(root, { recursive: true });
  console.log(fs.existsSync(root));
})();
