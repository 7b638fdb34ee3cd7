// The part of `Intl` that command-line tools cannot start without, since they measure text with it: segmenting by
// Unicode's default rules. https://tc39.es/ecma402/#segmenter-objects
"use strict";
const { segmentLengths } = natives("encoding");

class Segmenter {
  #granularity;

  /** @param {unknown} [locales] They all have the same rules here. @param {{ granularity?: string }} [options] */
  constructor(locales, { granularity = "grapheme" } = {}) {
    if (!["grapheme", "word", "sentence"].includes(granularity))
      throw new RangeError(`Invalid granularity: ${granularity}`);
    this.#granularity = granularity;
  }

  /** @returns {{ locale: string, granularity: string }} */
  resolvedOptions() {
    return { locale: "und", granularity: this.#granularity };
  }

  /** @param {string} text @returns {Intl.Segments} */
  segment(text) {
    const input = `${text}`;
    let end = 0;
    const segments = segmentLengths(input, this.#granularity).map((length) => {
      const data = { segment: input.slice(end, end + length), index: end, input };
      end += length;
      return this.#granularity === "word" ? { ...data, isWordLike: /[\p{L}\p{N}]/u.test(data.segment) } : data;
    });
    return {
      containing: (at = 0) => (at < input.length ? segments.findLast(({ index }) => index <= at) : undefined),
      [Symbol.iterator]: () => segments.values(),
    };
  }
}

// Fake timers wrap `DateTimeFormat` wherever there is an `Intl`.
return { Intl: { Segmenter, ...builtin("internal/errors").absentMembers("Intl", "DateTimeFormat") } };
