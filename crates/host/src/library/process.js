// The `process` object.
"use strict";
const EventEmitter = builtin("events");
const { lazily, typed, integer, badType, coded, unsupported } = builtin("internal/errors");
const system = natives("process");
const { now } = natives("clock");
const loop = natives("loop");

const NODE_VERSION = "26.0.0";
const [os, cpu, version] = system.system();
const [pid, ppid] = system.pids();
const execPath = system.executable();
const parts = lazily(
  {},
  { machine: () => natives("machine"), signals: () => natives("signals"), numbers: () => parts.signals.numbers() },
);
let exitCode, folder;

/** @type {(since?: number[]) => number[]} */
function hrtime([seconds, nanoseconds] = [0, 0]) {
  const elapsed = Math.round(now() * 1e6) - (seconds * 1e9 + nanoseconds);
  return [Math.floor(elapsed / 1e9), elapsed % 1e9];
}
/** @type {() => bigint} */
hrtime.bigint = () => BigInt(Math.round(now() * 1e6));

/** @type {() => NodeJS.MemoryUsage} */
function memoryUsage() {
  const [heapUsed, heapTotal, external] = parts.machine.heap();
  return { rss: memoryUsage.rss(), heapTotal, heapUsed, external, arrayBuffers: external };
}
/** @type {() => number} */
memoryUsage.rss = () => parts.machine.resident() ?? parts.machine.usage()[2] * 1024;

/** @type {(signal: string | number) => number} */
shared.signalNumber = (signal) => {
  const number = typeof signal === "number" ? signal : parts.numbers[signal];
  if (typeof number !== "number") throw coded(TypeError, "ERR_UNKNOWN_SIGNAL", `Unknown signal: ${signal}`);
  return number;
};

/** @type {(code?: number | string) => never} */
shared.exit = function exit(code) {
  if (code !== undefined) process.exitCode = code;
  if (!process._exiting) {
    process._exiting = true;
    process.emit("exit", exitCode ?? 0);
  }
  process.reallyExit(exitCode ?? 0);
  system.exit(exitCode ?? 0);
};

/** @type {(warning: Error & { code?: string, detail?: string }) => void} */
function printWarning({ name, message, code, detail }) {
  if (process.env.NODE_NO_WARNINGS === "1" || process.execArgv.includes("--no-warnings")) return;
  builtin("console").error(
    `(propfan:${pid}) ${code ? `[${code}] ` : ""}${name}: ${message}${detail ? `\n${detail}` : ""}`,
  );
}

const prototype = Object.create(EventEmitter.prototype, {
  constructor: { value: function process() {}, writable: true, configurable: true },
});
prototype.constructor.prototype = prototype;
const process = Object.assign(Object.setPrototypeOf(new EventEmitter(), prototype), {
  title: "propfan",
  // Libraries choose their code paths by Node's version.
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, propfan: version },
  release: { name: "node" },
  features: { inspector: false, tls: false, require_module: true, typescript: false },
  config: { variables: {} },
  allowedNodeEnvironmentFlags: new Set(),
  platform: os === "macos" ? "darwin" : os,
  arch: { x86_64: "x64", aarch64: "arm64" }[cpu] ?? cpu,
  pid,
  ppid,
  execPath,
  execArgv: system.flags(),
  argv0: "propfan",
  argv: [execPath, ...system.programArguments()],
  env: new Proxy(system.environment(), { set: (variables, name, value) => Reflect.set(variables, name, `${value}`) }),
  _exiting: false,
  /** @type {() => NodeJS.ReadStream} */
  openStdin: () => process.stdin.resume(),
  exit: shared.exit,
  /** @type {(code: number) => never} */
  reallyExit: (code) => system.exit(code | 0),
  /** @type {() => void} */
  abort: () => void process.kill(pid, "SIGABRT"),
  /** @type {() => string} */
  cwd: () => (folder ??= system.cwd()),
  /** @param {string} directory */
  chdir(directory) {
    system.chdir(typed(directory, "string", "directory"));
    folder = undefined;
  },
  /** @type {(callback: Function, ...values: unknown[]) => void} */
  nextTick: (callback, ...values) => loop.nextTick(typed(callback, "function", "callback"), ...values),
  hrtime,
  memoryUsage,
  /** @type {() => number} */
  uptime: () => now() / 1000,
  /** @param {NodeJS.CpuUsage} [since] @returns {NodeJS.CpuUsage} */
  cpuUsage(since) {
    const [user, kernel] = parts.machine.usage();
    return { user: user - (since?.user ?? 0), system: kernel - (since?.system ?? 0) };
  },
  /** @returns {object} */
  resourceUsage() {
    const [userCPUTime, systemCPUTime, maxRSS] = parts.machine.usage();
    return { userCPUTime, systemCPUTime, maxRSS };
  },
  /** @param {number | string} [mask] @returns {number} */
  umask(mask) {
    const old = parts.machine.setUmask(typeof mask === "string" ? parseInt(mask, 8) : (mask ?? 0o22));
    if (mask === undefined) parts.machine.setUmask(old);
    return old;
  },
  /** @param {number} id @param {string | number} [signal] @returns {true} */
  kill(id, signal = "SIGTERM") {
    parts.signals.send(integer(+id, "pid", -(2 ** 31)), shared.signalNumber(signal));
    return true;
  },
  /** @param {string | Error} warning @param {any} [type] @param {string} [code] */
  emitWarning(warning, type, code) {
    const options = typeof type === "object" ? { ...type } : { type, code };
    if (typeof warning === "string") {
      warning = Object.assign(new Error(warning), {
        name: typeof options.type === "string" ? options.type : "Warning",
      });
      for (const key of ["code", "detail"]) if (typeof options[key] === "string") warning[key] = options[key];
    } else if (!(warning instanceof Error)) throw badType("warning", "of type string or an instance of Error", warning);
    if (warning.name === "DeprecationWarning" && process.noDeprecation) return;
    loop.nextTick(() => process.emit("warning", warning));
  },
  /** @type {(id: string) => unknown} */
  getBuiltinModule: (id) => (natives("loader").isBuiltin(id) ? builtin(id.replace(/^node:/, "")) : undefined),
  /** @param {string} [path] */
  loadEnvFile(path = ".env") {
    for (const [name, value] of Object.entries(builtin("util").parseEnv(builtin("fs").readFileSync(path, "utf8"))))
      process.env[name] ??= value;
  },
  /** @param {string} name @returns {never} */
  binding(name) {
    throw unsupported(`process.binding("${name}")`);
  },
});
["getuid", "geteuid", "getgid", "getegid"].forEach((name, index) => (process[name] = () => parts.machine.ids()[index]));

Object.defineProperties(process, {
  [Symbol.toStringTag]: { value: "process", writable: true },
  mainModule: { get: () => shared.main, set: (module) => (shared.main = module), configurable: true },
  exitCode: {
    get: () => exitCode,
    set(code) {
      exitCode =
        code == null
          ? undefined
          : integer(typeof code === "string" && code !== "" && !Number.isNaN(+code) ? +code : code, "code", -(2 ** 31));
    },
    enumerable: true,
  },
});
lazily(process, {
  stdin: () => builtin("internal/pipe").standardInput(),
  stdout: () => builtin("internal/pipe").standardOutput(1),
  stderr: () => builtin("internal/pipe").standardOutput(2),
});

/** @type {(event: unknown, isWanted: boolean) => void} */
function watchSignal(event, isWanted) {
  if (typeof event === "string" && event.startsWith("SIG") && event in parts.numbers)
    parts.signals.listen(parts.numbers[event], isWanted);
}
if (process.execArgv.includes("--no-deprecation")) process.noDeprecation = true;
process.on("warning", printWarning);
process.on("removeListener", (event) => watchSignal(event, process.listenerCount(event) > 0));
process.on("newListener", (event) => watchSignal(event, true));

Object.assign(shared, { process, env: process.env });
if (process.env.NODE_CHANNEL_FD) {
  const fd = +process.env.NODE_CHANNEL_FD;
  delete process.env.NODE_CHANNEL_FD;
  builtin("internal/channel").connect(process, fd, true);
}
return process;
