// The little of V8's module that makes sense in another engine.
"use strict";
const { heap } = natives("machine");

return {
  ...builtin("internal/errors").absentMembers(
    "v8",
    "getHeapSnapshot writeHeapSnapshot setFlagsFromString Serializer Deserializer",
  ),
  /** @returns {object} */
  getHeapStatistics() {
    const [used, total, external, limit] = heap();
    return {
      total_heap_size: total,
      total_physical_size: total,
      total_available_size: Math.max(limit - used - external, 0),
      used_heap_size: used,
      heap_size_limit: limit,
      external_memory: external,
    };
  },
  /** @type {(value: unknown) => Buffer} */
  serialize: (value) => builtin("buffer").Buffer.from(JSON.stringify(builtin("internal/clone").flatten(value))),
  /** @type {(bytes: Uint8Array) => any} */
  deserialize: (bytes) => builtin("internal/clone").rebuild(JSON.parse(natives("encoding").decodeUtf8(bytes))),
  startupSnapshot: { isBuildingSnapshot: () => false },
};
