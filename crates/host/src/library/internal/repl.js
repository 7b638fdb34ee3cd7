// What the REPL does with an entry. Questions of syntax are put to the engine's own parser.
"use strict";
const { compile } = natives("scripts");
const { write } = natives("output");
const inspect = builtin("internal/inspect");
const process = builtin("process");

const WORD = /[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;
const options = { colors: builtin("internal/styles").wantsColor({ isTTY: builtin("tty").isatty(1) }), showProxy: true };
/** Every word that has been entered, since `let` and `const` declare names that the global object does not have. */
const words = new Set();
let entries = 0;
/** The entry whose top-level `await` is being waited for. */
let awaited;

builtin("module");
shared.exposeModule(builtin("path").resolve("<repl>"));

/** @type {(text: string) => Error | undefined} */
function syntaxError(text) {
  try {
    compile("", text);
  } catch (error) {
    return error;
  }
}

/** @type {(body: string) => string} */
const asynchronous = (body) => `(async () => { ${body}\n})()`;
/** @type {(text: string) => string} What looks like an object is taken as one, rather than as a block. */
const unambiguous = (text) =>
  /^\s*\{[^]*\}\s*$/.test(text) && !syntaxError(asynchronous(`(${text}\n)`)) ? `(${text}\n)` : text;

/** @type {(text: string) => string} A script that runs the entry in an async function, whose declarations become globals. */
function withAwait(text) {
  const declared = [...new Set(text.match(WORD))].filter(
    (name) => syntaxError(asynchronous(`${text}\n;let ${name}`)) && !syntaxError(asynchronous(`let ${name}`)),
  );
  const exposed = declared.map(
    (name) =>
      `Reflect.defineProperty(globalThis, "${name}", { get: () => ${name}, set: (${name}$) => ${name} = ${name}$, configurable: true });`,
  );
  const body = text.replace(/[\s;]+$/, "");
  const starts = [0, ...body.matchAll(/[;}\n]/g).map(({ index }) => index + 1)];
  const returning = (start) => `${body.slice(0, start)};return [(${body.slice(start)}\n)]`;
  const isDeclaration = (start) => /^\s*(async\s+function|function|class)\b/.test(body.slice(start));
  const start = starts.find(
    (start) =>
      !isDeclaration(start) &&
      !syntaxError(asynchronous(returning(start))) &&
      !syntaxError(asynchronous(body.slice(0, start))),
  );
  return asynchronous(exposed.join("") + (start === undefined ? text : returning(start)));
}

/** @type {(name: string, value: unknown) => void} */
const remember = (name, value) =>
  void (
    globalThis[name] === remembered[name] &&
    Reflect.defineProperty(globalThis, name, { value: (remembered[name] = value), writable: true, configurable: true })
  );
const remembered = {};

/** @type {(value: unknown) => void} */
function print(value) {
  remember("_", value);
  write(1, `${inspect(value, options)}\n`);
}

/** @type {(error: unknown) => void} */
function report(error) {
  remember("_error", error);
  const text = inspect(error, options).replace(
    /\n +at .*(node:internal\/repl|REPL\d+:\d+:\d+$|\(<anonymous>\)|\(native\)).*/gm,
    "",
  );
  write(1, `Uncaught ${text.replace(/^\[(\w*Error\b.*)\]$/s, "$1")}\n`);
}

/** @type {(entry: string, finish: () => void) => void} */
function evaluate(entry, finish) {
  const [text, name] = [unambiguous(entry), `REPL${++entries}`];
  for (const word of text.match(WORD) ?? []) words.add(word);
  try {
    const isAwaiting =
      /\bawait\b/.test(text) && !syntaxError(asynchronous(text)) && !!syntaxError(`(class { static { ${text}\n} })`);
    if (!isAwaiting) return (print(compile(name, text)()), finish());
    const promise = (awaited = compile(name, withAwait(text))());
    const settle = (show) => (outcome) => awaited === promise && ((awaited = undefined), show(outcome), finish());
    promise.then(
      settle((result) => print(result?.[0])),
      settle(report),
    );
  } catch (error) {
    report(error);
    finish();
  }
}

/** @type {(text: string) => boolean} */
function isUnfinished(text) {
  const error = syntaxError(unambiguous(text)) && syntaxError(`async () => { ${text}\n`);
  const isAtEnd = (found) => /end of input|unterminated (template|comment)/i.test(found?.message);
  return (
    !/^\s*\.[a-z]/.test(text) &&
    (/\bawait\b/.test(text)
      ? isAtEnd(error) && !!syntaxError(asynchronous(text))
      : isAtEnd(syntaxError(text)) && !!error)
  );
}

/** @type {(name: string) => [unknown] | undefined} The value of a variable, if there is one. */
function lookUp(name) {
  try {
    return [compile("", name)()];
  } catch {
    return undefined;
  }
}

/** @type {(text: string) => string[]} Only plain names and dots are followed, so no call is made. */
function complete(text) {
  const [, before, path, start] = /(\.?)((?:[\w$]+\??\.)*)([\w$]*)$/.exec(text);
  const [first, ...rest] = path.split(/\??\./).slice(0, -1);
  const names = new Set(first ? [] : [...words].filter((word) => word.startsWith(start) && lookUp(word)));
  if (before || /^\d/.test(first)) return [];
  try {
    const owner = first ? rest.reduce((object, key) => object?.[key], lookUp(first)?.[0]) : globalThis;
    for (let holder = owner; holder !== undefined && holder !== null; holder = Object.getPrototypeOf(holder)) {
      for (const name of Object.getOwnPropertyNames(holder)) if (/^[a-z$_][\w$]*$/i.test(name)) names.add(name);
    }
  } catch {
    return [];
  }
  return [...names].filter((name) => name.startsWith(start)).sort();
}

/** @type {() => void} */
function abandon() {
  if (awaited) write(1, "\nInterrupted\n");
  awaited = undefined;
}

process.on("unhandledRejection", report);
return { evaluate, report, isUnfinished, complete, abandon, isIdle: () => true };
