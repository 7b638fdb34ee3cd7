// `url.parse`, `url.format` and `url.resolve`, which also take relative URLs.
"use strict";
const { URL, domainToASCII } = builtin("internal/url");
const { typed } = builtin("internal/errors");

const HAS_HOST = /^(https?|ftp|gopher|file|wss?):$/;

/** @constructor */
function Url() {
  for (const key of [
    "protocol",
    "slashes",
    "auth",
    "host",
    "port",
    "hostname",
    "hash",
    "search",
    "query",
    "pathname",
    "path",
    "href",
  ])
    this[key] = null;
}
/** @returns {string} */
Url.prototype.format = function () {
  return format(this);
};
/** @param {string} to @returns {string} */
Url.prototype.resolve = function (to) {
  return resolve(this.href, to);
};

/** @type {(text: string) => string} */
const escape = (text) =>
  text.replace(/[\t\n\r "'<>\\^`{|}]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);

/** @type {(text: string, parsesQuery?: boolean, slashesDenoteHost?: boolean) => Url} */
function parse(text, parsesQuery, slashesDenoteHost) {
  const url = new Url();
  let [, scheme, rest, search, hash] = /^([a-z\d.+-]+:)?([^?#]*)(\?[^#]*)?(#.*)?$/is.exec(
    typed(text, "string", "url").trim(),
  );
  rest = rest.replaceAll("\\", "/");
  url.protocol = scheme?.toLowerCase() ?? null;
  if (rest.startsWith("//") && (scheme || slashesDenoteHost || /^\/\/[^/@]+@[^/@]/.test(rest)))
    [url.slashes, rest] = [true, rest.slice(2)];
  if (url.protocol !== "javascript:" && (url.slashes || (scheme && !HAS_HOST.test(url.protocol)))) {
    const [, auth, name, port, path] = /^(?:([^/]*)@)?(\[[^\]]*\]|[^/:\s"%';<>^`{|}]*)(?::(\d*)(?=\/|$))?(.*)$/s.exec(
      rest,
    );
    const hostname = /[^\0-~]/.test(name) ? domainToASCII(name) : name.toLowerCase();
    Object.assign(url, {
      auth: auth === undefined ? null : decodeURIComponent(auth),
      port: port || null,
      hostname: hostname.replace(/^\[|\]$/g, ""),
    });
    url.host = port ? `${hostname}:${port}` : hostname;
    rest = path[0] === ":" ? `/${path}` : path;
  }
  url.hash = hash ? escape(hash) : null;
  url.search = search ? escape(search) : null;
  url.query = parsesQuery ? builtin("querystring").parse(url.search?.slice(1)) : (url.search?.slice(1) ?? null);
  url.pathname = escape(rest) || (url.hostname && HAS_HOST.test(url.protocol) ? "/" : null);
  url.path = (url.pathname ?? "") + (url.search ?? "") || null;
  url.href = format(url);
  return url;
}

/** @type {(parts: Partial<Url>) => string} */
function format(parts) {
  const { auth, hostname, port, query } = typed(parts, "object", "urlObject");
  const prefixed = (mark, text) => (!text ? "" : text[0] === mark ? text : mark + text);
  const protocol = parts.protocol ? parts.protocol.replace(/:?$/, ":") : "";
  const name =
    parts.host ||
    (hostname ? (/^[^[].*:|^:/.test(hostname) ? `[${hostname}]` : hostname) + (port ? `:${port}` : "") : "");
  const host = name && auth ? `${encodeURIComponent(auth).replaceAll("%3A", ":")}@${name}` : name;
  const path = (parts.pathname ?? "").replace(/[#?]/g, encodeURIComponent);
  const search = parts.search || (typeof query === "object" ? builtin("querystring").stringify(query) : "");
  const hasSlashes = parts.slashes || (HAS_HOST.test(protocol) && (host || protocol === "file:"));
  return (
    protocol +
    (hasSlashes ? `//${host}${prefixed("/", path)}` : host + path) +
    prefixed("?", search).replaceAll("#", "%23") +
    prefixed("#", parts.hash)
  );
}

/** @type {(from: string, to: string) => string} */
function resolve(from, to) {
  const { href, protocol } = new URL(to, new URL(from, "relative://base/"));
  if (protocol !== "relative:") return href;
  if (!href.startsWith("relative://base/")) return href.slice(protocol.length);
  return href.slice("relative://base".length + (from[0] === "/" || to[0] === "/" ? 0 : 1));
}
return { Url, parse, format, resolve };
