// `util.inspect`: any value as text, laid out as Node lays it out.
"use strict";
const { classOf, promiseState } = natives("introspection");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const ESCAPES = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\" };
const WRAPPERS = { number: "Number", string: "String", boolean: "Boolean", symbol: "Symbol", bigint: "BigInt" };

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const isIndex = (key) => typeof key === "string" && `${key >>> 0}` === key;

function escape(char) {
  const hex = char.charCodeAt(0).toString(16).toUpperCase();
  return ESCAPES[char] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`);
}

function quote(string) {
  const mark = ["'", '"', "`"].find((mark) => !string.includes(mark) && !(mark === "`" && string.includes("${"))) ?? "'";
  return mark + string.replace(/[\0-\x1f\x7f-\x9f\\\ud800-\udfff]/gu, escape).replaceAll(mark, `\\${mark}`) + mark;
}

function showPrimitive(value) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

function showKey(key) {
  if (typeof key === "symbol") return key.toString();
  return /^[A-Za-z_]\w*$/.test(key) ? key : quote(key);
}

/** Null if the object has no prototype. */
function constructorName(object) {
  for (let holder = object; holder !== null; holder = Object.getPrototypeOf(holder)) {
    const constructor = Object.getOwnPropertyDescriptor(holder, "constructor")?.value;
    if (typeof constructor === "function" && constructor.name && Object.prototype.isPrototypeOf.call(constructor.prototype ?? {}, object)) {
      return `${constructor.name}`;
    }
  }
  return Object.getPrototypeOf(object) === null ? null : "Object";
}

function showFunction(value) {
  if (!Function.prototype.toString.call(value).startsWith("class")) {
    return `[${constructorName(value) ?? "Function"}${value.name ? `: ${value.name}` : " (anonymous)"}]`;
  }
  const parent = Object.getPrototypeOf(value)?.name;
  return `[class ${value.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
}

function showError(error, name) {
  let stack = typeof error.stack === "string" && error.stack !== "" ? error.stack : Error.prototype.toString.call(error);
  if (name?.endsWith("Error") && /^\w*Error\b/.test(stack) && !stack.split("\n", 1)[0].includes(name) && name.includes(error.name)) {
    stack = stack.replace(error.name, name);
  }
  return stack.includes("\n    at ") ? stack : `[${stack}]`;
}

function unwrap(object) {
  if (classOf(object) === undefined) return undefined;
  const name = Object.values(WRAPPERS).find((name) => object instanceof globalThis[name]);
  return name && globalThis[name].prototype.valueOf.call(object);
}

/** Puts many short entries into aligned columns, about as wide as they are high. */
function inColumns(entries, count, width, alignRight) {
  const lengths = entries.slice(0, count).map((entry) => entry.length + ", ".length);
  const total = lengths.reduce((sum, length) => sum + length, 0);
  const widest = lengths.reduce((most, length) => Math.max(most, length), 0);
  if (widest * 3 >= width || (total / widest <= 5 && widest > 8)) return entries;
  const weight = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const columns = Math.min(Math.round(Math.sqrt(2.5 * weight * count) / weight), Math.floor(width / widest), 12);
  if (columns <= 1) return entries;
  const widths = new Array(columns).fill(0);
  lengths.forEach((length, index) => (widths[index % columns] = Math.max(widths[index % columns], length)));
  const rows = [];
  for (let start = 0; start < count; start += columns) {
    const cells = entries.slice(start, Math.min(start + columns, count));
    const pad = (cell, column) => (alignRight ? `${cell}, `.padStart(widths[column]) : `${cell}, `.padEnd(widths[column]));
    rows.push(cells.map(pad).join("").trimEnd().slice(0, -1));
  }
  return rows.concat(entries.slice(count));
}

class Inspector {
  ancestors = [];
  /** The objects that something inside them refers to. */
  cycles = [];
  indentation = 0;
  /** The level of the object that was opened last. */
  lastLevel = 0;

  constructor(options) {
    this.options = { depth: 2, maxArrayLength: 100, breakLength: 80, compact: 3, customInspect: true, ...options };
    this.depth = this.options.depth ?? Infinity;
    this.limit = this.options.maxArrayLength ?? Infinity;
  }

  reindent(text) {
    return text.replaceAll("\n", `\n${" ".repeat(this.indentation)}`);
  }

  show(value) {
    if (typeof value === "string" && value.length > Math.max(16, this.options.breakLength - this.indentation - 4)) {
      return this.reindent(value.split(/(?<=\n)/).map(quote).join(" +\n  "));
    }
    if (Object(value) !== value) return showPrimitive(value);
    if (this.options.customInspect && typeof value[CUSTOM] === "function" && value.constructor?.prototype !== value) {
      const shown = value[CUSTOM](this.depth - this.ancestors.length, { ...this.options, stylize: (text) => text }, inspect);
      if (shown !== value) return typeof shown === "string" ? this.reindent(shown) : this.show(shown);
    }
    if (!this.ancestors.includes(value)) return this.showObject(value);
    return `[Circular *${this.cycles.indexOf(value) + 1 || this.cycles.push(value)}]`;
  }

  showNested(value) {
    this.indentation += 2;
    const text = this.show(value);
    this.indentation -= 2;
    return text;
  }

  showProperty(object, key) {
    const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) ?? { value: object[key] };
    return get || set ? `[${[get && "Getter", set && "Setter"].filter(Boolean).join("/")}]` : this.showNested(value);
  }

  showElements(array) {
    const entries = [];
    let index = 0;
    let present;
    while (index < array.length && entries.length < this.limit) {
      if (Object.hasOwn(array, index)) {
        entries.push(this.showProperty(array, index++));
        continue;
      }
      present ??= Object.keys(array).filter(isIndex);
      const next = Number(present.find((key) => key > index) ?? array.length);
      entries.push(`<${plural(next - index, "empty item")}>`);
      index = next;
    }
    if (index < array.length) entries.push(`... ${plural(array.length - index, "more item")}`);
    return entries;
  }

  showItems(collection, showItem) {
    const entries = [...collection].slice(0, this.limit).map(showItem);
    return collection.size > this.limit ? [...entries, `... ${plural(collection.size - this.limit, "more item")}`] : entries;
  }

  /** A `base` stands for the object if it has no keys; otherwise a `label` comes before its `contents` and keys. */
  describe(object, name) {
    const tag = object[Symbol.toStringTag];
    const label = (fallback, size = "") =>
      `${name === null ? `[${fallback}${size}: null prototype]` : name + size}${typeof tag === "string" && tag && tag !== name ? ` [${tag}]` : ""} `;
    if (Array.isArray(object) || (ArrayBuffer.isView(object) && !(object instanceof DataView))) {
      return { label: name === "Array" ? "" : label("Array", `(${object.length})`), isList: true, contents: () => this.showElements(object) };
    }
    if (typeof object === "function") return { base: showFunction(object) };
    const sized = (showItem) => ({ label: label(tag, `(${object.size})`), contents: () => this.showItems(object, showItem) });
    switch (classOf(object)) {
      case "Map":
        return sized(([key, value]) => `${this.showNested(key)} => ${this.showNested(value)}`);
      case "Set":
        return sized((item) => this.showNested(item));
      case "WeakMap":
      case "WeakSet":
        return { label: label(tag), contents: () => ["<items unknown>"] };
      case "Promise": {
        const [state, value] = promiseState(object);
        const shown = () => (state === "pending" ? "<pending>" : (state === "rejected" ? "<rejected> " : "") + this.showNested(value));
        return { label: label(tag), contents: () => [shown()] };
      }
      case "ArrayBuffer":
        return { label: label(tag), contents: () => [`byteLength: ${object.byteLength}`] };
      case "Arguments":
        return { label: "[Arguments] " };
      case "Date":
        return { base: Date.prototype.toJSON.call(object) ?? "Invalid Date" };
      case "RegExp":
        return { base: RegExp.prototype.toString.call(object) };
    }
    if (object instanceof Error || classOf(object) === "Error") {
      const extraKeys = ["cause", "errors"].filter((key) => Object.getOwnPropertyDescriptor(object, key)?.enumerable === false);
      const stack = showError(object, name);
      const isShown = (key) => ["name", "message", "stack"].includes(key) && stack.includes(object[key]);
      return { base: this.reindent(stack), extraKeys, isShown };
    }
    const primitive = unwrap(object);
    if (primitive !== undefined) return { base: `[${WRAPPERS[typeof primitive]}: ${showPrimitive(primitive)}]`, isShown: isIndex };
    return { label: label("Object") === "Object " ? "" : label("Object") };
  }

  showObject(object) {
    const name = constructorName(object);
    const { base, label, isList, contents, extraKeys = [], isShown = isList && isIndex } = this.describe(object, name);
    const keys = (ArrayBuffer.isView(object) ? [] : Reflect.ownKeys(object)).filter(
      (key) => Object.prototype.propertyIsEnumerable.call(object, key) && !(isShown && isShown(key)),
    );
    const [open, close] = isList ? "[]" : "{}";
    const isEmpty = keys.length + extraKeys.length === 0 && (!contents || (isList ? object.length : object.size) === 0);
    if (isEmpty) return base ?? label + open + close;
    const level = this.ancestors.length;
    if (level > this.depth) return name === null ? label?.trimEnd() ?? base : `[${name}]`;

    this.lastLevel = level;
    this.ancestors.push(object);
    const items = contents?.() ?? [];
    const properties = keys.map((key) => `${showKey(key)}: ${this.showProperty(object, key)}`);
    if (this.options.sorted) properties.sort();
    const entries = [...items, ...properties, ...extraKeys.map((key) => `[${key}]: ${this.showProperty(object, key)}`)];
    this.ancestors.pop();

    const cycle = this.cycles.indexOf(object) + 1;
    const start = `${cycle > 0 ? `<ref *${cycle}> ` : ""}${base === undefined ? label : `${base} `}${open}`;
    const { compact, breakLength } = this.options;
    let rows = entries;
    if (isList && entries.length > 6 && compact >= 1) {
      const areNumbers = entries.every((_, index) => ["number", "bigint"].includes(typeof object[index]));
      const count = entries.length - (items.at(-1)?.startsWith("... ") ? 1 : 0);
      rows = inColumns(entries, count, breakLength - this.indentation, areNumbers);
    }
    if (rows === entries && this.lastLevel - level < (compact === true ? Infinity : compact)) {
      const line = `${start} ${entries.join(", ")} ${close}`;
      if (this.indentation + line.length + 9 <= breakLength && !line.includes("\n")) return line;
    }
    const newline = `\n${" ".repeat(this.indentation)}`;
    return `${start}${newline}  ${rows.join(`,${newline}  `)}${newline}${close}`;
  }
}

function inspect(value, options, depth = 2) {
  return new Inspector(typeof options === "object" ? options : { depth }).show(value);
}
inspect.custom = CUSTOM;
return inspect;
