// Node as one of the fuzzer's workers: see worker.rs.

const { constants, createContext, runInContext } = require("node:vm");

/** @param {unknown} value */
function describe(value) {
  if (Object(value) === value || typeof value === "symbol") return "object";
  return Object.is(value, -0) ? "-0" : typeof value === "string" ? `'${value.toWellFormed()}'` : String(value);
}

process.on("unhandledRejection", () => {});
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  let output = "";
  const global = createContext(constants.DONT_CONTEXTIFY, { microtaskMode: "afterEvaluate" });
  global.console = { log: (...values) => values.forEach((value) => (output += describe(value) + "\n")) };
  try {
    runInContext(JSON.parse(line)[1], global, { timeout: 20_000 });
  } catch (error) {
    output = error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? "too costly" : output + "threw\n";
  }
  console.log(JSON.stringify([output, []]));
});
