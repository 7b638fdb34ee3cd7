import "a";
import a, { b, c as d, "e f" as g, default as h, as, as as from, } from "a" with { type: "json", "x": "y" };
import * as i from "a"
import j, * as k from "a";
import {} from "a";
export * from "a";
export * as l from "a" with {};
export * as "m n" from "a"
export { a, b as o, d as "p q" }
from
"a";
export { g as r }
a
export var s = 1, [t] = u;
export function v() {}
export async function* w() {}
export class x {}
export default (class {});
await import.meta.url;
