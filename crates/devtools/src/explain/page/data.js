// The report's data, and inflating its pieces. Positions count UTF-16 units, and times are in milliseconds.

/**
 * @typedef {{ file: string, label: string, line: number, column: number, function: string, functionIndex: number, position: number }} Place
 * @typedef {Place & {
 *   kind: string, cost: number, title: string, advice: string, excerpt: [string, string], object?: string,
 *   causes?: { cause: string, expected: ?string, seen: ?string, count: number }[],
 *   shapes?: { keys: string, madeAt: ?Place }[],
 *   path?: { step: string, to: string }[],
 * }} Finding
 * @typedef {{ name: string, source: number, start: number, end: number, line: number, state: string, time: number, deopts: number }} Fn
 * @typedef {{ time: number, kind: string, reason: string, at: ?Place }} LaneEvent
 * @typedef {{
 *   activity: { kinds: string[], columns: number[][] },
 *   lanes: { function: number, events: LaneEvent[] }[],
 *   collections: { time: number, pause: number, major: boolean, before: number, after: number }[],
 *   heap: { time: number, young: number, old: number, external: number }[],
 *   minorCount: number, majorCount: number, pauses: number, deoptCount: number,
 * }} Timeline
 * @typedef {{ parent: ?number, label: string, at: ?Place, megamorphic: boolean }} Shape
 * @typedef {{ kind: string, time: number, duration: number, function: ?number }} Task
 * @typedef {[parent: ?number, name: string, fn: ?number, time: number]} Call
 * @typedef {{
 *   program: string, ending: string, duration: number, liveBytes: number, allocatedBytes: number,
 *   findings: Finding[], sources: { name: string, label: string }[], functions: Fn[], timeline: Timeline,
 *   shapes: { count: number, nodes: Shape[] }, tasks: { count: number, list: Task[] }, calls: Call[],
 * }} Head
 * @typedef {[text: string, position: ?number, inlined: ?string]} ListingRow
 * @typedef {{ tier: string, osr: boolean, time: number, bytes: number, ir: ?ListingRow[], code: ?ListingRow[] }} Compiled
 * @typedef {[offset: number, text: string, position: number, time: number, feedback: ?[string, string]]} BytecodeRow
 * @typedef {{
 *   tokens: number[],
 *   tree: [depth: number, field: string, type: string, detail: string, start: number, end: number][],
 *   scopes: [depth: number, name: string, kind: string, home: ?string, note: ?string, mentions: ?number[]][],
 *   bytecode: BytecodeRow[],
 *   compiled: Compiled[],
 * }} Details
 */

/** @type {Map<HTMLElement, Promise<any[]>>} */
const inflated = new Map();

/** @type {(list: "head" | "texts" | "details", index: number) => Promise<any>} */
async function load(list, index) {
  const pieces = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(`script[data-list="${list}"]`)]);
  const piece = pieces.findLast((it) => Number(it.dataset.first) <= index) ?? pieces[0];
  const items = inflated.get(piece) ?? inflate(piece.textContent ?? "");
  inflated.set(piece, items);
  return (await items)[index - Number(piece.dataset.first)];
}

/** @type {(base64: string) => Promise<any[]>} */
function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @type {Head} */
const report = await load("head", 0);
