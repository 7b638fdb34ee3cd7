// https://tc39.es/ecma262/#sec-array.fromasync
function fromAsync(items, mapper = void 0, receiver = void 0) {
  return (async () => {
    if (mapper !== void 0 && !$isCallable(mapper)) $ThrowNotCallable(mapper);
    let symbol = $IteratorSymbol(true), method = items[symbol];
    if (method === void 0 || method === null) method = items[symbol = $IteratorSymbol(false)];

    let result, k = 0;
    if (method === void 0 || method === null) {
      const source = $ToObject(items), length = $ToLength(source.length);
      result = $IsConstructor(this) ? new this(length) : $ArraySpeciesCreate({}, length);
      for (; k < length; k++) {
        const value = await source[k];
        $define(result, k, mapper === void 0 ? value : await $call(mapper, receiver, value, k));
      }
    } else {
      if (!$isCallable(method)) $ThrowNotCallable(method);
      result = $IsConstructor(this) ? new this() : [];
      // The loop must not look the method up a second time.
      for await (const value of { __proto__: null, [symbol]: () => $call(method, items) }) {
        $define(result, k, mapper === void 0 ? value : await $call(mapper, receiver, value, k));
        k++;
      }
    }
    result.length = k;
    return result;
  })();
}
