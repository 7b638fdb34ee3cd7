// `util.inspect`: any value as text, as Node shows it.
"use strict";
const { classOf, promiseState, proxyParts, unbox, preview } = natives("introspection");

const CUSTOM = Symbol.for("nodejs.util.inspect.custom");
const ESCAPES = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\" };
const WRAPPERS = { number: "Number", string: "String", boolean: "Boolean", symbol: "Symbol", bigint: "BigInt" };
const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const { propertyIsEnumerable, isPrototypeOf } = Object.prototype;
const defaultOptions = {
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
};

/** @type {(count: number, noun: string) => string} */
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
/** @type {(key: PropertyKey) => boolean} */
const isIndex = (key) => typeof key === "string" && `${key >>> 0}` === key;

/** @type {(char: string) => string} */
function escape(char) {
  const hex = char.charCodeAt(0).toString(16).toUpperCase();
  return ESCAPES[char] ?? (hex.length > 2 ? `\\u${hex.toLowerCase()}` : `\\x${hex.padStart(2, "0")}`);
}

/** @type {(string: string) => string} */
function quote(string) {
  const mark =
    ["'", '"', "`"].find((mark) => !string.includes(mark) && !(mark === "`" && string.includes("${"))) ?? "'";
  return mark + string.replace(/[\0-\x1f\x7f-\x9f\\\ud800-\udfff]/gu, escape).replaceAll(mark, `\\${mark}`) + mark;
}

/** @type {(object: object) => string | null} Null if the object has no prototype. */
function constructorName(object) {
  for (let holder = object; holder !== null; holder = getPrototypeOf(holder)) {
    const constructor = getOwnPropertyDescriptor(holder, "constructor")?.value;
    if (
      typeof constructor === "function" &&
      constructor.name &&
      isPrototypeOf.call(constructor.prototype ?? {}, object)
    ) {
      return String(constructor.name);
    }
  }
  const prototype = getPrototypeOf(object);
  return prototype === null ? null : `Object <${inspect(prototype, { depth: -1, customInspect: false })}>`;
}

/** @type {(value: Function, name: string | null) => string} */
function showFunction(value, name) {
  if (!/^class\b(?!\s*\()/.test(Function.prototype.toString.call(value))) {
    const kind = /^(Async)?(Generator)?Function$/.test(name) ? name : "Function";
    return `[${kind}${name === null ? " (null prototype)" : ""}${value.name ? `: ${String(value.name)}` : " (anonymous)"}]`;
  }
  const parent = getPrototypeOf(value)?.name;
  return `[class ${(Object.hasOwn(value, "name") && value.name) || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
}

/** @type {(error: Error, name: string | null) => string} */
function showError(error, name) {
  let stack =
    typeof error.stack === "string" && error.stack !== "" ? error.stack : Error.prototype.toString.call(error);
  const shown = /^\w*Error\b/.exec(stack)?.[0];
  if (shown && /(Error|Exception)$/.test(name) && !stack.split("\n", 1)[0].includes(name)) {
    stack = stack.replace(shown, name.includes(shown) ? name : `${name} [${shown}]`);
  }
  return stack.includes("\n    at ") ? stack : `[${stack}]`;
}

class Inspector {
  ancestors = [];
  /** The objects that something inside them refers to. */
  cycles = [];
  indentation = 0;
  /** The level of the object that was opened last. */
  lastLevel = 0;

  /** @param {object} options */
  constructor(options) {
    this.options = { ...defaultOptions, ...options };
    this.depth = this.options.depth ?? Infinity;
    this.limit = Math.max(this.options.maxArrayLength ?? Infinity, 0);
    /** @type {(text: string, style: string) => string} */
    this.stylize = this.options.colors
      ? (text, style) => builtin("internal/styles").paint(text, inspect.styles[style])
      : (text) => text;
  }

  /** @param {string} text @returns {string} */
  reindent(text) {
    return this.indentation === 0 ? text : text.replaceAll("\n", `\n${" ".repeat(this.indentation)}`);
  }

  /** @param {string} whole @returns {string} */
  showString(whole) {
    const { breakLength, compact, maxStringLength } = this.options;
    const string = whole.slice(0, maxStringLength ?? Infinity);
    const lines =
      compact !== true && string.length > Math.max(16, breakLength - this.indentation - 4)
        ? string.split(/(?<=\n)/)
        : [string];
    const rest = string.length < whole.length ? `... ${plural(whole.length - string.length, "more character")}` : "";
    return this.reindent(lines.map((line) => this.stylize(quote(line), "string")).join(" +\n  ")) + rest;
  }

  /** @param {unknown} value @returns {string} */
  showPrimitive(value) {
    if (typeof value === "string") return this.showString(value);
    let text = Object.is(value, -0) ? "-0" : String(value);
    if (this.options.numericSeparator && /^-?[\d.]+$/.test(text))
      text = text.replace(/(?<!\.\d*)\B(?=(\d{3})+\b)|(?<=\.(\d{3})+)\B/g, "_");
    return this.stylize(typeof value === "bigint" ? `${text}n` : text, value === null ? "null" : typeof value);
  }

  /** @param {any} given @returns {string} */
  show(given) {
    if (Object(given) !== given) return this.showPrimitive(given);
    let value = given;
    while (classOf(value) === "Proxy") {
      const parts = proxyParts(value);
      if (parts === undefined) return this.stylize("<Revoked Proxy>", "special");
      if (this.options.showProxy) return `Proxy ${this.show(parts)}`;
      value = parts[0];
    }
    const custom = this.options.customInspect && value[CUSTOM];
    if (typeof custom === "function" && custom !== inspect && value.constructor?.prototype !== value) {
      const depth = this.depth - this.ancestors.length;
      const shown = custom.call(given, depth, { ...this.options, depth, stylize: this.stylize }, inspect);
      if (shown !== given) return typeof shown === "object" ? this.show(shown) : this.reindent(`${shown}`);
    }
    if (!this.ancestors.includes(value))
      return value === given || given === shared.env ? this.showObject(value) : `Proxy(${this.showObject(value)})`;
    return this.stylize(`[Circular *${this.cycles.indexOf(value) + 1 || this.cycles.push(value)}]`, "special");
  }

  /** @param {unknown} value @returns {string} */
  showNested(value) {
    this.indentation += 2;
    const text = this.show(value);
    this.indentation -= 2;
    return text;
  }

  /** @param {object} object @param {PropertyKey} key @returns {string} */
  showValueOf(object, key) {
    let descriptor;
    try {
      descriptor = getOwnPropertyDescriptor(object, key) ?? { value: object[key] };
    } catch {
      return this.stylize("<uninitialized>", "special");
    }
    const { value, get, set } = descriptor;
    if (!get && !set) return this.showNested(value);
    const [kind, { getters }] = [[get && "Getter", set && "Setter"].filter(Boolean).join("/"), this.options];
    if (!get || (getters !== true && getters !== (set ? "set" : "get"))) return this.stylize(`[${kind}]`, "special");
    try {
      const result = get.call(object);
      return typeof result === "object" && result !== null
        ? `[${kind}] ${this.showNested(result)}`
        : `[${kind}: ${this.showNested(result)}]`;
    } catch (error) {
      return `[${kind}: <Inspection threw (${error?.message})>]`;
    }
  }

  /** @param {object} object @param {PropertyKey} key @param {boolean} isHidden @returns {string} */
  showProperty(object, key, isHidden) {
    const isWord = typeof key === "string" && /^[A-Za-z_]\w*$/.test(key);
    const name =
      typeof key === "symbol"
        ? this.stylize(key.toString(), "symbol")
        : isWord
          ? key
          : this.stylize(quote(key), "string");
    return `${isHidden ? `[${name}]` : key === "__proto__" ? "['__proto__']" : name}: ${this.showValueOf(object, key)}`;
  }

  /** @param {ArrayLike<unknown>} array @returns {string[]} */
  showElements(array) {
    const entries = [];
    let index = 0;
    let present;
    while (index < array.length && entries.length < this.limit) {
      if (Object.hasOwn(array, index)) {
        entries.push(this.showValueOf(array, index++));
        continue;
      }
      present ??= Object.keys(array).filter(isIndex);
      const next = Number(present.find((key) => key > index) ?? array.length);
      entries.push(this.stylize(`<${plural(next - index, "empty item")}>`, "undefined"));
      index = next;
    }
    if (index < array.length) entries.push(`... ${plural(array.length - index, "more item")}`);
    return entries;
  }

  /** @param {unknown[]} items @param {(item: any) => string} showItem @returns {string[]} */
  showItems(items, showItem) {
    const entries = items.slice(0, this.limit).map(showItem);
    if (this.options.sorted) entries.sort();
    return items.length > this.limit ? [...entries, `... ${plural(items.length - this.limit, "more item")}`] : entries;
  }

  /**
   * A `base` stands for the object if it has no keys; otherwise a `label` comes before its `contents` and keys.
   * @param {any} object @param {string | null} name @returns {object}
   */
  describe(object, name) {
    const [kind, nested] = [classOf(object), (value) => this.showNested(value)];
    const tag = propertyIsEnumerable.call(object, Symbol.toStringTag) ? undefined : object[Symbol.toStringTag];
    const label = (fallback, size = "") =>
      `${name === null ? `[${fallback}${size}: null prototype]` : name + size}${typeof tag === "string" && tag && tag !== (name ?? fallback) ? ` [${tag}]` : ""} `;
    if (Array.isArray(object) || kind === "TypedArray") {
      const start = name === "Array" && !tag ? "" : label("Array", `(${object.length})`);
      return {
        label: start,
        isList: true,
        size: object.length,
        contents: () => this.showElements(object),
        isShown: isIndex,
      };
    }
    if (typeof object === "function") return { base: showFunction(object, name), style: "special" };
    const collection = (items, showItem) => ({
      label: label(kind, `(${items.length})`),
      size: items.length,
      contents: () => this.showItems(items, showItem),
    });
    const fields = (...keys) => keys.map((key) => `[${key}]: ${nested(object[key])}`);
    switch (kind) {
      case "Map":
        return collection(
          [...Map.prototype.entries.call(object)],
          ([key, value]) => `${nested(key)} => ${nested(value)}`,
        );
      case "Set":
        return collection([...Set.prototype.values.call(object)], nested);
      case "Map Iterator":
      case "Set Iterator": {
        const [items, areEntries] = preview(object);
        return {
          label: `[${areEntries ? kind.replace("Iterator", "Entries") : kind}] `,
          contents: () => this.showItems(items, nested),
        };
      }
      case "WeakMap":
      case "WeakSet":
        return { label: label(kind), contents: () => [this.stylize("<items unknown>", "special")] };
      case "Arguments":
        return { label: "[Arguments] " };
      case "Promise": {
        const [state, value] = promiseState(object);
        const parts = () => [
          state !== "fulfilled" && this.stylize(`<${state}>`, "special"),
          state !== "pending" && nested(value),
        ];
        return { label: label(kind), contents: () => [parts().filter(Boolean).join(" ")] };
      }
      case "ArrayBuffer": {
        const shown = Math.min(object.byteLength, this.limit);
        const more = object.byteLength > shown ? ` ... ${plural(object.byteLength - shown, "more byte")}` : "";
        const bytes = () =>
          `${this.stylize("[Uint8Contents]", "special")}: <${new Uint8Array(object, 0, shown).toHex().replace(/..(?!$)/g, "$& ")}${more}>`;
        return {
          label: label(kind),
          contents: () => [object.detached ? "(detached)" : bytes(), ...fields("byteLength")],
        };
      }
      case "DataView":
        return { label: label(kind), contents: () => fields("byteLength", "byteOffset", "buffer") };
      case "Module":
        return { label: label(kind) };
      case "Date": {
        const text = Number.isNaN(Date.prototype.getTime.call(object))
          ? "Invalid Date"
          : Date.prototype.toISOString.call(object);
        return { base: name === "Date" ? text : label(kind) + text, style: "date" };
      }
      case "RegExp":
        return {
          base: (name === "RegExp" ? "" : label(kind)) + RegExp.prototype.toString.call(object),
          style: "regexp",
        };
    }
    if (kind === "Error" || object instanceof Error) {
      const extraKeys = ["cause", "errors"].filter(
        (key) => getOwnPropertyDescriptor(object, key)?.enumerable === false,
      );
      const stack = showError(object, name);
      const isShown = (key) => ["name", "message", "stack"].includes(key) && stack.includes(object[key]);
      return { base: this.reindent(stack), extraKeys, isShown };
    }
    const primitive = unbox(object);
    if (primitive === undefined) return { label: label("Object") === "Object " ? "" : label("Object") };
    return {
      base: `[${WRAPPERS[typeof primitive]}: ${inspect(primitive)}]`,
      style: typeof primitive,
      isShown: isIndex,
    };
  }

  /** @param {object} object @returns {string} */
  showObject(object) {
    const name = constructorName(object);
    const { base, style, label, isList, size, contents, extraKeys = [], isShown } = this.describe(object, name);
    const isEnumerable = (key) =>
      label?.startsWith("[Module") ? typeof key === "string" : propertyIsEnumerable.call(object, key);
    const all = isList && size > 10000 && ArrayBuffer.isView(object) ? [] : Reflect.ownKeys(object);
    const keys = [
      ...new Set([
        ...all.filter((key) => !isShown?.(key) && (this.options.showHidden || isEnumerable(key))),
        ...extraKeys,
      ]),
    ];
    const [open, close] = isList ? "[]" : "{}";
    if (keys.length === 0 && (!contents || size === 0))
      return base === undefined ? label + open + close : style ? this.stylize(base, style) : base;
    const level = this.ancestors.length;
    if (level > this.depth) {
      return this.stylize(
        name === null ? (label?.trimEnd() ?? base) : `[${(label || name).trimEnd().replace(/\(\d+\)/, "")}]`,
        "special",
      );
    }

    this.lastLevel = level;
    this.ancestors.push(object);
    const { indentation } = this;
    let items, properties;
    try {
      items = contents?.() ?? [];
      properties = keys.map((key) => this.showProperty(object, key, !isEnumerable(key)));
    } catch (error) {
      if (!(error instanceof RangeError && error.message.startsWith("Maximum call stack"))) throw error;
      [this.ancestors.length, this.indentation] = [level, indentation];
      return `[${name}: Inspection interrupted prematurely. Maximum call stack size exceeded.]`;
    }
    if (this.options.sorted) properties.sort(this.options.sorted === true ? undefined : this.options.sorted);
    this.ancestors.pop();

    const cycle = this.cycles.indexOf(object) + 1;
    const start = `${cycle > 0 ? `${this.stylize(`<ref *${cycle}>`, "special")} ` : ""}${base === undefined ? label : `${base} `}${open}`;
    const parts = { start, close, entries: [...items, ...properties], list: isList ? object : undefined };
    return builtin("internal/layout")(parts, this.options, this.indentation, this.lastLevel - level);
  }
}

/** @type {(value: unknown, options?: object | boolean, depth?: number | null, colors?: boolean) => string} */
function inspect(value, options, depth = defaultOptions.depth, colors = defaultOptions.colors) {
  return new Inspector(
    typeof options === "object" && options !== null ? options : { showHidden: !!options, depth, colors },
  ).show(value);
}
inspect.custom = CUSTOM;
return Object.defineProperties(inspect, {
  defaultOptions: { get: () => defaultOptions, set: (options) => Object.assign(defaultOptions, options) },
  colors: { get: () => builtin("internal/styles").colors, enumerable: true },
  styles: { get: () => builtin("internal/styles").styles, enumerable: true },
});
