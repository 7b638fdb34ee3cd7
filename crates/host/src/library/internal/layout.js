// Laying the entries of an inspected object out in lines.
"use strict";

/** @type {(text: string) => number} */
const widthOf = (text) => (/^[ -~]*$/.test(text) ? text.length : builtin("internal/styles").widthOf(text));

/**
 * Puts many short entries into aligned columns, about as wide as they are high.
 * @type {(entries: string[], count: number, width: number, alignRight: boolean, mostColumns: number) => string[]}
 */
function inColumns(entries, count, width, alignRight, mostColumns) {
  const lengths = entries.slice(0, count).map((entry) => widthOf(entry) + ", ".length);
  const total = lengths.reduce((sum, length) => sum + length, 0);
  const widest = lengths.reduce((most, length) => Math.max(most, length), 0);
  if (widest * 3 >= width || (total / widest <= 5 && widest > 8)) return entries;
  const weight = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const columns = Math.min(
    Math.round(Math.sqrt(2.5 * weight * count) / weight),
    Math.floor(width / widest),
    mostColumns,
  );
  if (columns <= 1) return entries;
  const widths = new Array(columns).fill(0);
  lengths.forEach((length, index) => (widths[index % columns] = Math.max(widths[index % columns], length)));
  const rows = [];
  for (let start = 0; start < count; start += columns) {
    const cells = entries.slice(start, Math.min(start + columns, count));
    const pad = (cell, column) =>
      `${cell}, `[alignRight ? "padStart" : "padEnd"](widths[column] + cell.length - widthOf(cell));
    rows.push(cells.map(pad).join("").trimEnd().slice(0, -1));
  }
  return rows.concat(entries.slice(count));
}

/**
 * @param {{ start: string, close: string, entries: string[], list?: ArrayLike<unknown> }} parts
 * @param {{ compact: number | boolean, breakLength: number, colors: boolean }} options
 * @param {number} indentation
 * @param {number} height How many levels of objects lie inside the last entry.
 * @returns {string}
 */
return function layOut({ start, close, entries, list }, { compact, breakLength, colors }, indentation, height) {
  const newline = `\n${" ".repeat(indentation)}`;
  let rows = entries;
  if (
    list &&
    entries.length > 6 &&
    compact >= 1 &&
    compact !== true &&
    !entries.some((entry) => entry.includes("\n"))
  ) {
    const areNumbers = entries.every((_, index) => ["number", "bigint"].includes(typeof list[index]));
    const count = entries.length - (entries.at(-1).startsWith("... ") ? 1 : 0);
    rows = inColumns(entries, count, breakLength - indentation, areNumbers, Math.min(compact * 4, 15));
  }
  if (rows === entries && (compact === true || height < compact)) {
    const line = `${start} ${entries.join(", ")} ${close}`;
    const length = (colors ? builtin("internal/styles").strip(line) : line).length;
    const needed = compact === true ? length - start.length - entries.length - 1 : indentation + length + 9;
    if (needed <= breakLength && !line.includes("\n")) return line;
  }
  if (compact === true)
    return `${start}${start.length === 1 ? " " : `${newline}  `}${rows.join(`,${newline}  `)} ${close}`;
  return `${start}${newline}  ${rows.join(`,${newline}  `)}${newline}${close}`;
};
