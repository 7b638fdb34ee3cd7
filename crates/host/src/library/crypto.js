// Random values from the operating system.
"use strict";
const { fillRandomly } = natives("process");

function getRandomValues(array) {
  fillRandomly(array);
  return array;
}

function randomUUID() {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = 0x40 | (bytes[6] & 0x0f);
  bytes[8] = 0x80 | (bytes[8] & 0x3f);
  return bytes.toHex().replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

return { getRandomValues, randomUUID, randomBytes: (size) => getRandomValues(builtin("buffer").Buffer.alloc(size)) };
