// The `process` object.
"use strict";
const EventEmitter = builtin("events");
const system = natives("process");
const { write } = natives("output");
const { now } = natives("clock");
const { nextTick } = natives("loop");

const NODE_VERSION = "26.0.0";
const [os, cpu, version] = system.system();
const execPath = system.executable();
let isExiting = false;

function outputStream(fd) {
  return Object.assign(new EventEmitter(), {
    fd,
    isTTY: system.isTerminal(fd) || undefined,
    write(chunk, encoding, callback = encoding) {
      write(fd, typeof chunk === "string" && typeof encoding === "string" ? builtin("buffer").Buffer.from(chunk, encoding) : chunk);
      if (typeof callback === "function") nextTick(callback);
      return true;
    },
  });
}

function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = Math.round(now() * 1e6) - (seconds * 1e9 + nanoseconds);
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(now() * 1e6));

const process = Object.assign(new EventEmitter(), {
  title: "propfan",
  // Libraries choose their code paths by Node's version.
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, propfan: version },
  platform: os === "macos" ? "darwin" : os,
  arch: { x86_64: "x64", aarch64: "arm64" }[cpu] ?? cpu,
  pid: system.pid(),
  execPath,
  execArgv: [],
  argv: [execPath, ...system.programArguments()],
  env: system.environment(),
  exitCode: undefined,
  stdout: outputStream(1),
  stderr: outputStream(2),
  cwd: system.cwd,
  nextTick,
  hrtime,
  uptime: () => now() / 1000,
  memoryUsage: () => ({ heapUsed: system.heapSize() }),
  emitWarning: (warning, type) =>
    write(2, warning instanceof Error ? `${warning}\n` : `${type?.type ?? (typeof type === "string" ? type : "Warning")}: ${warning}\n`),
  exit(code) {
    if (code !== undefined) process.exitCode = code;
    if (!isExiting) {
      isExiting = true;
      process.emit("exit", process.exitCode | 0);
    }
    system.exit(process.exitCode | 0);
  },
});
return Object.defineProperty(process, Symbol.toStringTag, { value: "process" });
