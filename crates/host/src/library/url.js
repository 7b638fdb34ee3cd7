// URLs, and their conversion to and from file paths. Host names are not converted to Punycode.
"use strict";

const DEFAULT_PORTS = { __proto__: null, "http:": "80", "https:": "443", "ws:": "80", "wss:": "443", "ftp:": "21", "file:": "" };
const REFERENCE = /^([a-z][a-z\d+.-]*:)?(?:\/\/([^/?#]*))?([^?#]*)(\?[^#]*)?(#.*)?$/is;
const AUTHORITY = /^(?:([^:]*)(?::(.*))?@)?(\[[\da-f:.]+\]|[^\s:@<>[\]^|]*)(?::(\d*))?$/i;

const failure = (code, message) => Object.assign(new TypeError(message), { code });
const escape = (text, unsafe) => text.toWellFormed().replace(unsafe, (char) => (char === "'" ? "%27" : encodeURIComponent(char)));
const withMark = (mark, text) => (`${text}`.startsWith(mark) || text === "" ? `${text}` : mark + text);

function withoutDots(path) {
  const kept = [];
  const segments = path.split("/").slice(1);
  segments.forEach((segment, index) => {
    const dots = segment.replace(/%2e/gi, ".");
    if (dots === "..") kept.pop();
    if (dots !== "." && dots !== "..") kept.push(segment);
    else if (index === segments.length - 1) kept.push("");
  });
  return `/${kept.join("/")}`;
}

/** The parts of the URL that `text` names, from those of a base; undefined if it is invalid. */
function parse(text, base) {
  text = `${text}`.trim().replace(/[\t\n\r]/g, "");
  const scheme = REFERENCE.exec(text)[1]?.toLowerCase();
  const protocol = scheme ?? base?.protocol;
  if (protocol === undefined) return undefined;
  const isSpecial = protocol in DEFAULT_PORTS;
  if (isSpecial) text = text.replace(/^[^?#]*/, (start) => start.replaceAll("\\", "/"));
  let [, , authority, path, query, fragment = ""] = REFERENCE.exec(text);
  let origin = { username: "", password: "", hostname: isSpecial ? "" : undefined, port: "" };
  if (authority !== undefined) {
    const [isValid, username = "", password = "", host, port = ""] = AUTHORITY.exec(authority) ?? [];
    if (isValid === undefined || port > 65535) return undefined;
    const number = port && `${+port}`;
    origin = { username, password, hostname: isSpecial ? host.toLowerCase() : host, port: number === DEFAULT_PORTS[protocol] ? "" : number };
  } else if (scheme === undefined || (isSpecial && scheme === base?.protocol)) {
    if (base.hostname === undefined && base.path[0] !== "/" && text[0] !== "#") return undefined;
    origin = base;
    if (path === "") [path, query] = [base.path, query ?? base.query];
    else if (path[0] !== "/") path = (base.path.slice(0, base.path.lastIndexOf("/") + 1) || "/") + path;
  }
  if (isSpecial && protocol !== "file:" && origin.hostname === "") return undefined;
  if (isSpecial || path[0] === "/") path = withoutDots(escape(withMark("/", path), /[^!-~]|["<>^`{}]/gu));
  query = escape(query ?? "", isSpecial ? /[^!-~]|["<>']/gu : /[^!-~]|["<>]/gu);
  return { ...origin, protocol, path, query, fragment: escape(fragment, /[^!-~]|["<>`]/gu) };
}

function serialize({ protocol, username, password, hostname, port, path, query, fragment }) {
  const user = username || password ? `${username}${password && `:${password}`}@` : "";
  return `${protocol}${hostname === undefined ? "" : `//${user}${hostname}${port && `:${port}`}`}${path}${query}${fragment}`;
}

class URL {
  #parts;

  constructor(text, base) {
    this.#parts = base === undefined ? parse(text) : parse(text, new URL(base).#parts);
    if (this.#parts === undefined) throw Object.assign(failure("ERR_INVALID_URL", "Invalid URL"), { input: `${text}` });
  }

  static canParse(text, base) {
    const parent = base === undefined ? undefined : parse(base);
    return (base === undefined || parent !== undefined) && parse(text, parent) !== undefined;
  }

  #change(part, text) {
    this.#parts = parse(serialize({ ...this.#parts, [part]: text })) ?? this.#parts;
  }

  get href() { return serialize(this.#parts); }
  set href(text) { this.#parts = new URL(text).#parts; }
  get origin() { return DEFAULT_PORTS[this.protocol] ? `${this.protocol}//${this.host}` : "null"; }
  get protocol() { return this.#parts.protocol; }
  get username() { return this.#parts.username; }
  get password() { return this.#parts.password; }
  get host() { return this.hostname + (this.port && `:${this.port}`); }
  get hostname() { return this.#parts.hostname ?? ""; }
  get port() { return this.#parts.port; }
  get pathname() { return this.#parts.path; }
  set pathname(text) { this.#change("path", escape(withMark("/", text), /[?#]/g)); }
  get search() { return this.#parts.query === "?" ? "" : this.#parts.query; }
  set search(text) { this.#change("query", escape(withMark("?", text), /#/g)); }
  get hash() { return this.#parts.fragment === "#" ? "" : this.#parts.fragment; }
  set hash(text) { this.#change("fragment", withMark("#", text)); }
  toString() { return this.href; }
  toJSON() { return this.href; }
}

function fileURLToPath(location) {
  const { protocol, pathname } = new URL(location);
  if (protocol !== "file:") throw failure("ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (/%2f/i.test(pathname)) throw failure("ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters");
  return decodeURIComponent(pathname);
}

function pathToFileURL(path) {
  const absolute = builtin("path").resolve(path);
  return new URL(`file://${escape(absolute, /[%?#\\\s]/g)}${path.endsWith("/") && absolute !== "/" ? "/" : ""}`);
}

return { URL, fileURLToPath, pathToFileURL };
