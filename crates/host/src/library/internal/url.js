// URL and URLSearchParams: https://url.spec.whatwg.org/
"use strict";
const urls = natives("urls");

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
let attach;

/** @type {(code: string, message: string, facts?: object) => TypeError} */
const failure = (code, message, facts) => builtin("internal/errors").coded(TypeError, code, message, facts);
/** @type {(value: unknown) => string} */
const textOf = (value) => `${value}`.toWellFormed();

/** @type {(query: string) => string[][]} */
const parseQuery = (query) =>
  query
    .replace(/^\?/, "")
    .replaceAll("+", " ")
    .split("&")
    .filter(Boolean)
    .map((pair) =>
      /^([^=]*)=?(.*)/s
        .exec(pair)
        .slice(1)
        .map((part) => urls.unescape(part)),
    );

class URLSearchParams {
  #pairs;
  #onChange;

  /** @param {string | Iterable<Iterable<string>> | Record<string, string>} [init] */
  constructor(init) {
    if (Object(init) !== init) this.#pairs = parseQuery(textOf(init ?? ""));
    else
      this.#pairs = Array.from(Symbol.iterator in init ? init : Object.entries(init), (pair) =>
        Array.from(pair, textOf),
      );
    if (this.#pairs.some((pair) => pair.length !== 2))
      throw failure("ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
  }

  /** @param {string[][]} pairs */
  #update(pairs) {
    this.#pairs = pairs;
    this.#onChange?.(`${this}`);
  }

  /** @param {string} name @param {string} [value] @returns {(pair: string[]) => boolean} */
  #matcher(name, value) {
    const wanted = textOf(name);
    return (pair) => pair[0] === wanted && (value === undefined || pair[1] === textOf(value));
  }

  /** @returns {number} */
  get size() {
    return this.#pairs.length;
  }
  /** @param {string} name @param {string} value */
  append(name, value) {
    (this.#pairs.push([textOf(name), textOf(value)]), this.#update(this.#pairs));
  }
  /** @param {string} name @param {string} [value] */
  delete(name, value) {
    this.#update(this.#pairs.filter((pair) => !this.#matcher(name, value)(pair)));
  }
  /** @param {string} name @returns {string | null} */
  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }
  /** @param {string} name @returns {string[]} */
  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }
  /** @param {string} name @param {string} [value] @returns {boolean} */
  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const matches = this.#matcher(name);
    const first = this.#pairs.findIndex(matches);
    this.#update(
      this.#pairs
        .filter((pair) => !matches(pair))
        .toSpliced(first < 0 ? this.size : first, 0, [textOf(name), textOf(value)]),
    );
  }

  /** @returns {void} */
  sort() {
    this.#update(this.#pairs.sort(([left], [right]) => (left > right) - (left < right)));
  }
  /** @returns {Generator<string[]>} */
  *entries() {
    for (let index = 0; index < this.size; index++) yield [...this.#pairs[index]];
  }
  /** @returns {Iterator<string>} */
  keys() {
    return this.entries().map((pair) => pair[0]);
  }
  /** @returns {Iterator<string>} */
  values() {
    return this.entries().map((pair) => pair[1]);
  }
  /** @returns {Generator<string[]>} */
  [Symbol.iterator]() {
    return this.entries();
  }
  /** @param {Function} callback @param {unknown} [receiver] */
  forEach(callback, receiver) {
    for (const [name, value] of this) callback.call(receiver, value, name, this);
  }
  /** @returns {string} */
  toString() {
    return this.#pairs.map((pair) => pair.map((part) => urls.escapeForm(part)).join("=")).join("&");
  }

  /** @param {number} _ @param {object} options @param {Function} inspect @returns {string} */
  [INSPECT](_, options, inspect) {
    const pairs = this.#pairs.map((pair) => pair.map((part) => inspect(part, options)).join(" => "));
    return `URLSearchParams ${pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}"}`;
  }

  static {
    /** @type {(params: URLSearchParams, query: string, onChange: (query: string) => void) => URLSearchParams} */
    attach = (params, query, onChange) => (([params.#pairs, params.#onChange] = [parseQuery(query), onChange]), params);
  }
}

/** @type {(input: unknown, base: unknown) => Record<string, string> | undefined} */
const parse = (input, base) => urls.parse(`${input}`, base === undefined ? base : `${base}`);

class URL {
  #parts;
  #params;

  /** @param {string | URL} input @param {string | URL} [base] */
  constructor(input, base) {
    this.#parts = parse(input, base);
    if (!this.#parts)
      throw failure("ERR_INVALID_URL", "Invalid URL", {
        input: `${input}`,
        ...(base !== undefined && { base: `${base}` }),
      });
  }

  /** @param {URLSearchParams} params @returns {URLSearchParams} */
  #attach(params) {
    return attach(params, this.search, (query) => (this.#parts = urls.change(this.href, undefined, "search", query)));
  }

  /** @returns {string} */
  get origin() {
    return urls.origin(this.href);
  }
  /** @returns {URLSearchParams} */
  get searchParams() {
    return (this.#params ??= this.#attach(new URLSearchParams()));
  }
  /** @returns {string} */
  toString() {
    return this.#parts.href;
  }
  /** @returns {string} */
  toJSON() {
    return this.#parts.href;
  }

  /** @param {number} _ @param {object} options @param {Function} inspect @returns {string} */
  [INSPECT](_, options, inspect) {
    const { href, hash, ...rest } = this.#parts;
    return `${this.constructor.name} ${inspect({ href, origin: this.origin, ...rest, searchParams: this.searchParams, hash }, options)}`;
  }

  /** @param {string | URL} input @param {string | URL} [base] @returns {boolean} */
  static canParse(input, base) {
    return parse(input, base) !== undefined;
  }
  /** @param {string | URL} input @param {string | URL} [base] @returns {URL | null} */
  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  static {
    for (const name of [
      "href",
      "protocol",
      "username",
      "password",
      "host",
      "hostname",
      "port",
      "pathname",
      "search",
      "hash",
    ]) {
      Object.defineProperty(URL.prototype, name, {
        get() {
          return this.#parts[name];
        },
        set(value) {
          this.#parts =
            name === "href"
              ? new URL(value).#parts
              : (urls.change(this.href, undefined, name, `${value}`) ?? this.#parts);
          if (this.#params) this.#attach(this.#params);
        },
        enumerable: true,
        configurable: true,
      });
    }
  }
}
for (const Class of [URL, URLSearchParams])
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: Class.name, configurable: true });

/** @type {(location: string | URL) => string} */
function fileURLToPath(location) {
  const url = typeof location === "string" ? new URL(location) : location;
  if (typeof url?.href !== "string")
    throw builtin("internal/errors").badType("path", "of type string or an instance of URL", location);
  if (url.protocol !== "file:") throw failure("ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (url.hostname !== "") throw failure("ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty');
  if (/%2f/i.test(url.pathname))
    throw failure("ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters");
  return decodeURIComponent(url.pathname);
}

/** @type {(path: string) => URL} */
const pathToFileURL = (path) =>
  new URL(
    urls.fileUrl(
      builtin("path")
        .resolve(path)
        .replace(/[^/]$/, path.endsWith("/") ? "$&/" : "$&"),
    ),
  );

return {
  URL,
  URLSearchParams,
  fileURLToPath,
  pathToFileURL,
  domainToASCII: urls.domainToASCII,
  domainToUnicode: urls.domainToUnicode,
};
