// Writes WebAssembly modules, byte by byte.
"use strict";

const [i32, i64, f32, f64, v128, funcref, externref, anyref, exnref] = [
  0x7f, 0x7e, 0x7d, 0x7c, 0x7b, 0x70, 0x6f, 0x6e, 0x69,
];
const KINDS = { function: 0, table: 1, memory: 2, global: 3, tag: 4 };

const unsigned = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...unsigned(n >>> 7)]);
const signed = (n) => (n >= -64 && n < 64 ? [n & 127] : [(n & 127) | 128, ...signed(n >> 7)]);
const vector = (items) => [...unsigned(items.length), ...items.flat(Infinity)];
const sized = (...parts) => vector(parts.flat(Infinity));
const text = (name) => vector([...new TextEncoder().encode(name)]);
const limits = (min, max) => (max === undefined ? [0, unsigned(min)] : [1, unsigned(min), unsigned(max)]);
const signature = (parameters, results = []) => [0x60, vector(parameters), vector(results)];

const op = {
  unreachable: 0x00,
  drop: 0x1a,
  end: 0x0b,
  return: 0x0f,
  throwRef: 0x0a,
  memoryGrow: [0x40, 0],
  load: [0x28, 2, 0],
  store: [0x36, 2, 0],
  add: 0x6a,
  sub: 0x6b,
  divide: 0x6d,
  block: (type = 0x40) => [0x02, type],
  loop: (...body) => [0x03, 0x40, body, 0x0b],
  if: (...body) => [0x04, 0x40, body, 0x0b],
  branch: (depth) => [0x0c, depth],
  branchIf: (depth) => [0x0d, depth],
  throw: (tag) => [0x08, tag],
  // Each branches to the enclosing block.
  tryCatch: (tag, ...body) => [0x1f, 0x40, 1, 0, tag, 0, body, 0x0b],
  tryCatchAll: (...body) => [0x1f, 0x40, 1, 2, 0, body, 0x0b],
  tryCatchRef: (...body) => [0x1f, 0x40, 1, 3, 0, body, 0x0b],
  call: (index) => [0x10, index],
  callIndirect: (type) => [0x11, type, 0],
  get: (local) => [0x20, local],
  tee: (local) => [0x22, local],
  getGlobal: (index) => [0x23, index],
  setGlobal: (index) => [0x24, index],
  constant: (n) => [0x41, signed(n)],
  tableGrow: [0xfc, 15, 0],
  nullFunction: [0xd0, funcref],
};

// An import is `[name, kind, description]`, from the module "env". A function is `[name, type, ...body]`, and is exported.
function bytes({
  types = [],
  imports = [],
  functions = [],
  tables = [],
  memories = [],
  tags = [],
  globals = [],
  ...rest
}) {
  const section = (id, items) => (items.length ? [id, sized(vector(items))] : []);
  const first = imports.filter(([, kind]) => kind === "function").length;
  const exports = [...functions.map(([name], i) => [name, "function", first + i]), ...(rest.exports ?? [])];
  const parts = [
    [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    section(1, types),
    section(
      2,
      imports.map(([name, kind, description]) => [text("env"), text(name), KINDS[kind], description]),
    ),
    section(
      3,
      functions.map(([, type]) => type),
    ),
    section(4, tables),
    section(5, memories),
    section(
      13,
      tags.map((type) => [0, type]),
    ),
    section(6, globals),
    section(
      7,
      exports.map(([name, kind, index]) => [text(name), KINDS[kind], index]),
    ),
    rest.start === undefined ? [] : [8, sized(rest.start)],
    section(9, rest.elements ? [[0, op.constant(0), op.end, vector(rest.elements)]] : []),
    section(
      10,
      functions.map(([, , ...body]) => sized(0, body, op.end)),
    ),
    section(11, rest.data ? [[0, op.constant(0), op.end, text(rest.data)]] : []),
    (rest.custom ?? []).map(([name, content]) => [0, sized(text(name), content)]),
  ];
  return Uint8Array.from(parts.flat(Infinity));
}

const compile = (description) => new WebAssembly.Module(bytes(description));
const instantiate = (description, env) => new WebAssembly.Instance(compile(description), { env }).exports;

module.exports = {
  i32,
  i64,
  f32,
  f64,
  v128,
  funcref,
  externref,
  anyref,
  exnref,
  op,
  limits,
  signature,
  bytes,
  compile,
  instantiate,
};
