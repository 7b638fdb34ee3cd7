// Has Node and Bun run classic scripts as an engine's shell does: `shell.cjs FILE... [-- ARGUMENT...]`.
const fs = require('fs');
const vm = require('vm');

const words = process.argv.slice(2);
const end = words.includes('--') ? words.indexOf('--') : words.length;

/** @type {(global: object, run: (text: string, name?: string) => unknown) => object} */
function equip(global, run) {
  /** @type {(file: string, how?: string) => string | ArrayBuffer} */
  const read = (file, how) => how === 'binary' ? new Uint8Array(fs.readFileSync(file)).buffer : fs.readFileSync(file, 'utf8');
  return Object.assign(global, {
    print: console.log, printErr: console.error, performance, setTimeout, read, readFile: read, runString, loadString: run,
    load: (/** @type {string} */ file) => run(fs.readFileSync(file, 'utf8'), file),
  });
}

/** @param {string} text */
function runString(text) {
  // An ordinary global object, since a contextified one makes every global slow.
  const global = vm.createContext(vm.constants.DONT_CONTEXTIFY);
  equip(global, (text, name) => vm.runInContext(text, global, name)).loadString(text);
  return global;
}

equip(globalThis, vm.runInThisContext).arguments = words.slice(end + 1);
// Programs that find it would go on to look for the rest of Node.
Reflect.deleteProperty(globalThis, 'process');
words.slice(0, end).forEach((file) => globalThis.load(file));
