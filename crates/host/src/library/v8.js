// The little of V8's module that makes sense in another engine.
"use strict";
const { heap } = natives("machine");

return {
  ...builtin("internal/errors").absentMembers(
    "v8",
    "serialize deserialize getHeapSnapshot writeHeapSnapshot setFlagsFromString Serializer Deserializer",
  ),
  /** @returns {object} */
  getHeapStatistics() {
    const [used, total, external, limit] = heap();
    return {
      total_heap_size: total,
      total_available_size: limit - used,
      used_heap_size: used,
      heap_size_limit: limit,
      external_memory: external,
    };
  },
  startupSnapshot: { isBuildingSnapshot: () => false },
};
