// What a terminal sends, as `keypress` events.
"use strict";

const SEQUENCES = {
  __proto__: null,
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "home",
  F: "end",
  Z: "tab",
  P: "f1",
  Q: "f2",
  R: "f3",
  S: "f4",
  1: "home",
  2: "insert",
  3: "delete",
  4: "end",
  5: "pageup",
  6: "pagedown",
  7: "home",
  8: "end",
};
const CHARACTERS = {
  __proto__: null,
  "\r": "return",
  "\n": "enter",
  "\t": "tab",
  "\b": "backspace",
  "\x7f": "backspace",
  "\x1b": "escape",
  " ": "space",
};
const decoding = new WeakSet();

/** @type {(match: string[]) => import("readline").Key} */
function keyOf([sequence, parameters, final, char = sequence]) {
  if (final !== undefined) {
    const [number, modifiers = 1] = parameters.split(";");
    const [shift, meta, ctrl] = [1, 2, 4].map((bit) => ((modifiers - 1) & bit) !== 0);
    return {
      sequence,
      name: SEQUENCES[final === "~" ? number : final],
      ctrl,
      meta,
      shift: shift || final === "Z",
      code: sequence.slice(1),
    };
  }
  const ctrl = !(char in CHARACTERS) && char <= "\x1a";
  const name =
    CHARACTERS[char] ??
    (ctrl ? String.fromCharCode(char.charCodeAt(0) + 96) : /^[a-z\d]$/i.test(char) ? char.toLowerCase() : undefined);
  return { sequence, name, ctrl, meta: sequence[0] === "\x1b", shift: /^[A-Z]$/.test(char) };
}

/** @type {(stream: NodeJS.ReadableStream) => void} */
return function emitKeypressEvents(stream) {
  if (decoding.has(stream)) return;
  decoding.add(stream);
  const decoder = new (builtin("string_decoder").StringDecoder)();
  const decode = (chunk) => {
    for (const match of decoder.write(chunk).matchAll(/\x1b[[O]([\d;]*)([A-Za-z~])|\x1b(.)|./gsu)) {
      stream.emit("keypress", match[0][0] === "\x1b" ? undefined : match[0], keyOf(match));
    }
  };
  const begin = (event) => event === "keypress" && stream.off("newListener", begin).on("data", decode);
  if (stream.listenerCount("keypress") > 0) stream.on("data", decode);
  else stream.on("newListener", begin);
};
