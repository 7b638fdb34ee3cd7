// `util.format`, which is also how the console joins its arguments. The options are asked for only if they matter.
"use strict";

/** @type {(value: unknown, options: object) => string} */
function show(value, options) {
  const isSimple =
    typeof value === "boolean" || (typeof value === "number" && value !== 0 && !options.numericSeparator);
  return isSimple && !options.colors ? `${value}` : builtin("internal/inspect")(value, options);
}

/** @type {(convert: (value: any) => number) => (value: unknown, options: object) => string} */
const numeric = (convert) => (value, options) =>
  show(typeof value === "bigint" ? value : typeof value === "symbol" ? NaN : convert(value), {
    ...options,
    colors: false,
  });

/** @type {(method: unknown) => boolean} */
const isCustom = (method) =>
  typeof method === "function" && !Function.prototype.toString.call(method).includes("[native code]");

/** @type {(value: unknown) => string} */
function json(value) {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (/circular/i.test(error?.message)) return "[Circular]";
    throw error;
  }
}

/** @type {Record<string, (value: any, options: object) => string>} */
const DIRECTIVES = {
  s(value, options) {
    if (typeof value === "string" || typeof value === "function") return String(value);
    const hasOwnText =
      typeof value === "object" && (isCustom(value?.toString) || isCustom(value?.[Symbol.toPrimitive]));
    return hasOwnText ? String(value) : show(value, { ...options, depth: 0, colors: false, compact: 3 });
  },
  d: numeric(Number),
  i: numeric((value) => parseInt(value)),
  f: numeric(parseFloat),
  j: json,
  o: (value, options) => show(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  O: show,
  c: () => "",
};

/** @type {(options: () => object, values: unknown[]) => string} */
return function format(options, values) {
  const word = (value) => (typeof value === "string" ? value : show(value, options()));
  let next = 1;
  let text = values.length > 0 ? word(values[0]) : "";
  if (typeof values[0] === "string" && values.length > 1 && text.includes("%")) {
    text = text.replace(/%([sdifjoOc%])/g, (directive, letter) => {
      if (letter === "%") return letter;
      return next < values.length ? DIRECTIVES[letter](values[next++], options()) : directive;
    });
  }
  while (next < values.length) text += ` ${word(values[next++])}`;
  return text;
};
