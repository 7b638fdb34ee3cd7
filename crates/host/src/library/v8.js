// What libraries ask of V8 that this engine can answer.
"use strict";
const { heapSize } = natives("process");

return {
  getHeapStatistics: () => ({ used_heap_size: heapSize() }),
  startupSnapshot: { isBuildingSnapshot: () => false },
};
