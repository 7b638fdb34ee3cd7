// Colours on a terminal, and when to use them.
"use strict";

const colors = {
  __proto__: null,
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
};
["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"].forEach((name, index) => {
  const background = `bg${name[0].toUpperCase()}${name.slice(1)}`;
  colors[name] = [30 + index, 39];
  colors[background] = [40 + index, 49];
  colors[`${name}Bright`] = [90 + index, 39];
  colors[`${background}Bright`] = [100 + index, 49];
});
colors.gray = colors.grey = colors.blackBright;
colors.bgGray = colors.bgGrey = colors.bgBlackBright;

const styles = {
  __proto__: null,
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
};

/** @type {(env?: Record<string, string>) => number} The bits of colour that the environment says a terminal has. */
function colorDepth(env = builtin("process").env) {
  if (env.FORCE_COLOR !== undefined) return { "": 4, 1: 4, true: 4, 2: 8, 3: 24 }[env.FORCE_COLOR] ?? 1;
  if (env.NO_COLOR || env.NODE_DISABLE_COLORS || env.TERM === "dumb") return 1;
  if (/^(truecolor|24bit)$/.test(env.COLORTERM)) return 24;
  return /256/.test(env.TERM) ? 8 : env.TERM || env.COLORTERM ? 4 : 1;
}

/** @type {(stream: { isTTY?: boolean }, env?: Record<string, string>) => boolean} */
const wantsColor = (stream, env = builtin("process").env) =>
  (stream?.isTTY || env.FORCE_COLOR !== undefined) && colorDepth(env) > 1;

/** @type {(text: string, color: string) => string} */
const paint = (text, color) => (color in colors ? `\x1b[${colors[color][0]}m${text}\x1b[${colors[color][1]}m` : text);

/** @type {(text: string) => string} */
const strip = (text) =>
  text.replace(/\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g, "");

let terminal;
/** @type {(text: string) => number} The columns that the text takes. */
const widthOf = (text) =>
  /^[ -~]*$/.test(text) ? text.length : (terminal ??= natives("terminal")).widthOf(strip(text));

return { colors, styles, colorDepth, wantsColor, paint, strip, widthOf };
