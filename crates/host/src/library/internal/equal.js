// Deep equality: "strict", "loose", or "partial", where the right side need only be a part of the left.
"use strict";
const { classOf, unbox } = natives("introspection");
const { compareBytes } = natives("encoding");

const { propertyIsEnumerable, toString } = Object.prototype;

/** @type {(value: unknown) => boolean} */
const isObject = (value) => typeof value === "object" && value !== null;

class Comparison {
  /** For each object on the left that is being compared further out, its partners. */
  assumed = new Map();

  /** @param {"strict" | "loose" | "partial"} mode */
  constructor(mode) {
    this.mode = mode;
  }

  /** @param {any} left @param {any} right @returns {boolean} */
  equal(left, right) {
    if (Object.is(left, right)) return true;
    if (!isObject(left) || !isObject(right))
      return this.mode === "loose" && !isObject(left) && !isObject(right) && left == right;
    if (this.mode === "strict" && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false;
    if (toString.call(left) !== toString.call(right)) return false;
    const partners = this.assumed.get(left) ?? [];
    if (partners.includes(right)) return true;
    this.assumed.set(left, [...partners, right]);
    const result = this.contents(left, right) && this.properties(left, right);
    this.assumed.set(left, partners);
    return result;
  }

  /** @param {number} left @param {number} right @returns {boolean} */
  sizes(left, right) {
    return this.mode === "partial" ? left >= right : left === right;
  }

  /** @param {any} left @param {any} right @returns {boolean} */
  properties(left, right) {
    const skipsIndices = ArrayBuffer.isView(left) || (this.mode === "partial" && Array.isArray(left));
    const counts = (object, key) =>
      (typeof key === "symbol" ? this.mode !== "loose" : !skipsIndices || `${key >>> 0}` !== key) &&
      propertyIsEnumerable.call(object, key);
    const [own, wanted] = [left, right].map((object) => Reflect.ownKeys(object).filter((key) => counts(object, key)));
    return (
      this.sizes(own.length, wanted.length) &&
      wanted.every((key) => counts(left, key) && this.equal(left[key], right[key]))
    );
  }

  /** @param {any} left @param {any} right @returns {boolean} */
  contents(left, right) {
    const kind = classOf(left);
    if (Array.isArray(left) || kind === "TypedArray") {
      let at = 0;
      const isFurtherOn = (item) => {
        while (at < left.length) if (this.equal(left[at++], item)) return true;
        return false;
      };
      if (!this.sizes(left.length, right.length)) return false;
      return this.mode === "partial"
        ? right.every(isFurtherOn)
        : kind !== "TypedArray" || right.every((item, index) => this.equal(left[index], item));
    }
    if (left instanceof Error || kind === "Error")
      return ["name", "message", "cause", "errors"].every((key) => this.equal(left[key], right[key]));
    if (kind !== classOf(right)) return kind === "Proxy" || classOf(right) === "Proxy";
    switch (kind) {
      case "Map":
      case "Set": {
        const isShared = ([key, value], other) =>
          other.has(key) && (kind === "Set" || this.equal(left.get(key), right.get(key)));
        const unmatched = [...left.entries()].filter((entry) => !isShared(entry, right));
        const claim = ([key, value]) => {
          const index = unmatched.findIndex(
            (other) => this.equal(other[0], key) && (kind === "Set" || this.equal(other[1], value)),
          );
          return index >= 0 && unmatched.splice(index, 1);
        };
        return (
          this.sizes(left.size, right.size) &&
          [...right.entries()].every((entry) => isShared(entry, left) || claim(entry))
        );
      }
      case "Date":
        return Object.is(left.getTime(), right.getTime());
      case "RegExp":
        return `${left}` === `${right}` && left.lastIndex === right.lastIndex;
      case "ArrayBuffer":
      case "DataView":
        return compareBytes(left, right) === 0;
      case "WeakMap":
      case "WeakSet":
      case "Promise":
        return false;
      default:
        return Object.is(unbox(left), unbox(right)) && (left[Symbol.toStringTag] !== "URL" || left.href === right.href);
    }
  }
}

/** @type {(left: unknown, right: unknown, mode: "strict" | "loose" | "partial") => boolean} */
return (left, right, mode) => new Comparison(mode).equal(left, right);
