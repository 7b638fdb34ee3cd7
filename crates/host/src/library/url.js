// The standard's URLs, and Node's older ones.
"use strict";
const standard = builtin("internal/url");

/** @type {() => object} */
const legacy = () => builtin("internal/legacy_url");

const url = {
  ...standard,
  /** @type {(text: string, parsesQuery?: boolean, slashesDenoteHost?: boolean) => object} */
  parse: (text, parsesQuery, slashesDenoteHost) => legacy().parse(text, parsesQuery, slashesDenoteHost),
  /** @type {(from: string, to: string) => string} */
  resolve: (from, to) => legacy().resolve(from, to),
  /** @param {any} value @param {{ auth?: boolean, search?: boolean, fragment?: boolean, unicode?: boolean }} [options] @returns {string} */
  format(value, { auth = true, search = true, fragment = true, unicode = false } = {}) {
    if (!(value instanceof standard.URL))
      return legacy().format(typeof value === "string" ? legacy().parse(value) : value);
    const dropped = {
      ...(!auth && { username: "", password: "" }),
      ...(!search && { search: "" }),
      ...(!fragment && { hash: "" }),
    };
    const { href } = Object.assign(new standard.URL(value), dropped);
    return unicode ? href.replace(value.hostname, standard.domainToUnicode) : href;
  },
  /** @param {URL} url @returns {object} */
  urlToHttpOptions({ protocol, hostname, hash, search, pathname, href, port, username, password }) {
    const auth = (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` };
    return {
      protocol,
      hostname: hostname.replace(/^\[|\]$/g, ""),
      hash,
      search,
      pathname,
      path: pathname + search,
      href,
      ...(port && { port: +port }),
      ...auth,
    };
  },
};
return builtin("internal/errors").lazily(url, { Url: () => legacy().Url });
