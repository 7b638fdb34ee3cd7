// Query strings, as objects.
"use strict";
const urls = natives("urls");

/** @type {(value: unknown) => string} */
const textOf = (value) =>
  ["string", "boolean", "bigint"].includes(typeof value) || Number.isFinite(value) ? `${value}` : "";

/** @type {(object?: object, separator?: string, equals?: string, options?: { encodeURIComponent?: Function }) => string} */
function stringify(object, separator, equals, options) {
  const escape = (value) => (options?.encodeURIComponent ?? querystring.escape)(textOf(value));
  const entries = typeof object === "object" ? Object.entries(object ?? {}) : [];
  return entries
    .flatMap(([name, values]) => [values].flat().map((value) => escape(name) + (equals || "=") + escape(value)))
    .join(separator || "&");
}

/** @type {(text?: string, separator?: string, equals?: string, options?: { maxKeys?: number, decodeURIComponent?: Function }) => object} */
function parse(text, separator, equals, options) {
  const unescape = (part) => (options?.decodeURIComponent ?? querystring.unescape)(part.replaceAll("+", "%20"));
  const object = { __proto__: null };
  for (const pair of typeof text === "string"
    ? text.split(separator || "&", (options?.maxKeys ?? 1000) || undefined).filter(Boolean)
    : []) {
    const [start, ...rest] = pair.split(equals || "=");
    const [name, value] = [unescape(start), unescape(rest.join(equals || "="))];
    if (typeof object[name] === "string") object[name] = [object[name]];
    if (name in object) object[name].push(value);
    else object[name] = value;
  }
  return object;
}

const querystring = {
  stringify,
  parse,
  encode: stringify,
  decode: parse,
  escape: encodeURIComponent,
  unescape: urls.unescape,
};
return querystring;
