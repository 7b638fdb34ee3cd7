// Running other programs.
"use strict";
const EventEmitter = builtin("events");
const process = builtin("process");
const { Buffer } = builtin("buffer");
const { typed, badValue, coded, whenAborted } = builtin("internal/errors");
const { synchronous, startWaiting } = natives("operations");
const { reference } = natives("loop");

const [PIPE, NOTHING] = [-1, -2];
const MAX_BUFFER = 1 << 20;
const system = synchronous();

/** @type {(args: any, options: any) => [string[], Record<string, any>]} The arguments may be left out. */
const sorted = (args, options) => (Array.isArray(args) ? [args, { ...options }] : [[], { ...(args ?? options) }]);
/** @type {(number?: number) => string | null} */
const signalName = (number) =>
  number === undefined
    ? null
    : Object.entries(builtin("os").constants.signals).find(([, known]) => known === number)?.[0];

/** @type {(wanted: any, index: number) => number} */
function descriptorFor(wanted, index) {
  const choice = wanted ?? (index < 3 ? "pipe" : "ignore");
  const found =
    { pipe: PIPE, overlapped: PIPE, ipc: PIPE, ignore: NOTHING, inherit: index }[choice] ?? choice.fd ?? choice;
  if (!Number.isInteger(found)) throw badValue("stdio", wanted);
  return found;
}

/** @type {(file: string, args: string[], options: Record<string, any>) => object} */
function planOf(file, args, { shell, stdio, env = process.env, cwd, argv0, detached, uid, gid }) {
  if (typed(file, "string", "file") === "") throw badValue("file", file, "cannot be empty");
  if (shell) [file, args] = [shell === true ? "/bin/sh" : shell, ["-c", [file, ...args].join(" ")]];
  const streams = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
  const variables = streams.includes("ipc") ? ["NODE_CHANNEL_FD", `${streams.indexOf("ipc")}`] : [];
  for (const name in env) if (env[name] !== undefined) variables.push(name, `${env[name]}`);
  return {
    file,
    args: args.map(String),
    argv0: argv0 ?? file,
    env: variables,
    cwd: cwd ? builtin("internal/fs/operations").pathOf(cwd) : undefined,
    stdio: Array.from({ length: Math.max(streams.length, 3) }, (_, index) => descriptorFor(streams[index], index)),
    detached: !!detached,
    uid,
    gid,
    channel: streams.indexOf("ipc"),
  };
}

/** @type {(verb: string, plan: object, errno: number) => Error} */
function failureOf(verb, { file, args }, errno) {
  const [code, syscall] = [builtin("util").getSystemErrorName(errno), `${verb} ${file}`];
  return Object.assign(new Error(`${syscall} ${code}`), { errno, code, syscall, path: file, spawnargs: args });
}

class ChildProcess extends EventEmitter {
  #wait;
  /** How many of the process and its output streams have yet to end. */
  #open = 1;
  connected = false;
  signalCode = null;
  exitCode = null;
  killed = false;

  /** @param {object} plan @param {Record<string, any>} options */
  constructor(plan, options) {
    super();
    if (plan === undefined) return;
    let ends = [];
    try {
      [this.pid, ...ends] = system.spawn(plan);
      process.nextTick(() => this.emit("spawn"));
      this.#wait = startWaiting("wait", (error, [code, signal] = []) => this.#end(error, code, signal), this.pid);
    } catch (error) {
      if (!error.errno) throw error;
      process.nextTick(() => this.#end(failureOf("spawn", plan, error.errno), error.errno));
    }
    this.stdio = plan.stdio.map((wanted, index) =>
      wanted === PIPE && index !== plan.channel ? this.#stream(ends[index], index) : null,
    );
    Object.assign(this, {
      spawnfile: plan.file,
      spawnargs: [plan.argv0, ...plan.args],
      stdin: this.stdio[0],
      stdout: this.stdio[1],
      stderr: this.stdio[2],
    });
    if (ends[plan.channel] !== undefined) {
      this.#open++;
      builtin("internal/channel")
        .connect(this, ends[plan.channel], false)
        .on("close", () => this.#closeOne());
    }
    const stop = () => this.kill(options.killSignal);
    const timer = options.timeout > 0 ? builtin("timers").setTimeout(stop, options.timeout) : undefined;
    const cancel = whenAborted(options.signal, (error) => process.nextTick(() => stop() && this.emit("error", error)));
    this.once(this.pid === undefined ? "close" : "exit", () => (timer?.close(), cancel()));
  }

  /** @param {number | undefined} fd None if the program did not start. @param {number} index @returns {import("stream").Duplex} */
  #stream(fd, index) {
    const sides = { readable: index > 0, writable: index === 0 || index > 2 };
    const stream =
      fd === undefined
        ? new (builtin("stream").Duplex)({
            ...sides,
            read: () => stream.push(null),
            write: (_, __, callback) => callback(),
          })
        : new (builtin("internal/pipe").Pipe)(fd, sides);
    if (index === 0) return stream;
    this.#open++;
    process.nextTick(() => stream.read(0));
    return stream.on("close", () => this.#closeOne());
  }

  /** @param {Error | null} error @param {number} [code] @param {number} [signal] */
  #end(error, code, signal) {
    [this.#wait, this.exitCode, this.signalCode] = [undefined, code ?? null, signalName(signal)];
    this.stdin?.destroy();
    if (error) this.emit("error", error);
    else this.emit("exit", this.exitCode, this.signalCode);
    // Output that nobody reads must still reach its end.
    process.nextTick(() =>
      this.stdio.forEach(
        (stream, index) => (
          index > 2 && stream?.end(),
          index > 0 && stream?.readableFlowing === null && stream.resume()
        ),
      ),
    );
    this.#closeOne();
  }

  /** @returns {void} */
  #closeOne() {
    if (--this.#open === 0) this.emit("close", this.exitCode, this.signalCode);
  }

  /** @param {string | number} [signal] @returns {boolean} */
  kill(signal) {
    try {
      return this.#wait !== undefined && process.kill(this.pid, signal) && (this.killed = true);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
      return false;
    }
  }

  /** @returns {void} */
  ref() {
    reference(this.#wait, true);
  }
  /** @returns {void} */
  unref() {
    reference(this.#wait, false);
  }
  /** @returns {void} */
  [Symbol.dispose]() {
    this.kill();
  }
}

/** @type {(file: string, args?: any, options?: object) => ChildProcess} */
function spawn(file, args, options) {
  [args, options] = sorted(args, options);
  return new ChildProcess(planOf(file, args, options), options);
}

/** @type {(path: string | URL, args?: any, options?: object) => ChildProcess} */
function fork(path, args, options) {
  [args, options] = sorted(args, options);
  const { execPath = process.execPath, stdio = options.silent ? "pipe" : "inherit" } = options;
  const code = process.execArgv.findIndex((flag) => /^(-p?e|-p|--eval|--print)/.test(flag));
  const flags = options.execArgv ?? process.execArgv.slice(0, code < 0 ? undefined : code);
  const words = [...flags, builtin("internal/fs/operations").pathOf(path), ...args];
  return spawn(execPath, words, {
    ...options,
    shell: false,
    stdio: Array.isArray(stdio) ? stdio : [stdio, stdio, stdio, "ipc"],
  });
}

/** @type {(bytes: Buffer, encoding?: string | null) => Buffer | string} */
const decoded = (bytes, encoding) => (Buffer.isEncoding(encoding) ? bytes.toString(encoding) : bytes);

/** @type {(file: string, ...rest: any[]) => ChildProcess} */
function execFile(file, ...rest) {
  const callback = rest.find((value) => typeof value === "function");
  const [args, options] = sorted(...rest.filter((value) => value !== callback));
  const [child, { encoding = "utf8", maxBuffer = MAX_BUFFER }] = [
    spawn(file, args, { ...options, stdio: undefined }),
    options,
  ];
  let failure;
  const outputs = ["stdout", "stderr"].map((name) => {
    const chunks = [];
    let room = maxBuffer;
    child[name].on("data", (data) => {
      const chunk = typeof data === "string" ? Buffer.from(data) : data;
      chunks.push(chunk.subarray(0, Math.max(room, 0)));
      if ((room -= chunk.length) >= 0) return;
      failure ??= coded(RangeError, "ERR_CHILD_PROCESS_STDIO_MAXBUFFER", `${name} maxBuffer length exceeded`);
      child.kill(options.killSignal);
    });
    return chunks;
  });
  child.on("exit", () => child.killed && [child.stdout, child.stderr].forEach((stream) => stream.destroy()));
  return child
    .on("error", (error) => (failure ??= error))
    .on("close", (code, signal) => {
      const [[stdout, stderr], cmd] = [
        outputs.map((chunks) => decoded(Buffer.concat(chunks), encoding)),
        [file, ...args].join(" "),
      ];
      if (code !== 0)
        failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), {
          code,
          killed: child.killed,
          signal,
        });
      callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
    });
}

/** @type {(options: any) => object} */
const inShell = (options) => ({ ...options, shell: options?.shell || true });
/** @type {(command: string, options?: any, callback?: Function) => ChildProcess} */
const exec = (command, options, callback) =>
  execFile(command, inShell(options), typeof options === "function" ? options : callback);

for (const run of [exec, execFile]) {
  run[Symbol.for("nodejs.util.promisify.custom")] = (...values) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = run(...values, (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return promise;
  };
}

/** @type {(file: string, args?: any, options?: object) => import("child_process").SpawnSyncReturns<any>} */
function spawnSync(file, args, options) {
  [args, options] = sorted(args, options);
  const [plan, { input, timeout, maxBuffer = MAX_BUFFER, killSignal, encoding }] = [
    planOf(file, args, options),
    options,
  ];
  if (input !== undefined && input !== null) plan.stdio[0] = PIPE;
  try {
    const [pid, errno, [code, signal], received] = system.run(
      plan,
      input ?? "",
      Math.ceil(timeout) || undefined,
      maxBuffer ?? Infinity,
      shared.signalNumber(killSignal ?? "SIGTERM"),
    );
    const output = received.map((bytes, index) =>
      index > 0 && plan.stdio[index] === PIPE ? decoded(Buffer.from(bytes.buffer), encoding) : null,
    );
    return {
      ...(errno && { error: failureOf("spawnSync", plan, -errno) }),
      status: code ?? null,
      signal: signalName(signal),
      output,
      pid,
      stdout: output[1],
      stderr: output[2],
    };
  } catch (error) {
    if (!error.errno) throw error;
    return {
      error: failureOf("spawnSync", plan, error.errno),
      status: null,
      signal: null,
      output: null,
      pid: 0,
      stdout: undefined,
      stderr: undefined,
    };
  }
}

/** @type {(file: string, args?: any, options?: object) => Buffer | string} */
function execFileSync(file, args, options) {
  [args, options] = sorted(args, options);
  const result = spawnSync(file, args, options);
  if (!options.stdio && result.stderr?.length > 0) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  throw Object.assign(
    result.error ??
      new Error(`Command failed: ${[file, ...args].join(" ")}${result.stderr?.length > 0 ? `\n${result.stderr}` : ""}`),
    result,
  );
}

/** @type {(command: string, options?: object) => Buffer | string} */
const execSync = (command, options) => execFileSync(command, inShell(options));

return { ChildProcess, spawn, fork, exec, execFile, spawnSync, execSync, execFileSync };
