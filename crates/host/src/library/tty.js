// Terminals.
"use strict";
const { lazily } = builtin("internal/errors");
const terminal = natives("terminal");

/** @type {() => Function} */
const makeReadStream = () =>
  class ReadStream extends builtin("internal/pipe").Pipe {
    isTTY = true;
    isRaw = false;

    /** @param {number} fd */
    constructor(fd) {
      super(fd, { writable: false });
    }

    /** @param {boolean} isRaw @returns {this} */
    setRawMode(isRaw) {
      terminal.setRaw(this.fd, (this.isRaw = !!isRaw));
      return this;
    }
  };

/** @type {() => Function} */
function makeWriteStream() {
  class WriteStream extends builtin("internal/pipe").Output {
    isTTY = true;

    /** @param {number} fd */
    constructor(fd) {
      super(fd);
      [this.columns, this.rows] = terminal.size(fd);
      builtin("process").on("SIGWINCH", () => {
        [this.columns, this.rows] = terminal.size(fd);
        this.emit("resize");
      });
    }

    /** @returns {number[]} */
    getWindowSize() {
      return [this.columns, this.rows];
    }
    /** @param {object} [env] @returns {number} */
    getColorDepth(env) {
      return builtin("internal/styles").colorDepth(env);
    }
    /** @param {number | object} [count] @param {object} [env] @returns {boolean} */
    hasColors(count = 16, env) {
      const [wanted, variables] = typeof count === "number" ? [count, env] : [16, count];
      return wanted <= 2 ** builtin("internal/styles").colorDepth(variables);
    }
  }
  for (const name of ["cursorTo", "moveCursor", "clearLine", "clearScreenDown"]) {
    WriteStream.prototype[name] = function (...values) {
      return builtin("readline")[name](this, ...values);
    };
  }
  return WriteStream;
}

/** @type {(fd: number) => boolean} */
const isatty = (fd) => Number.isInteger(fd) && fd >= 0 && fd < 2 ** 31 && terminal.isTerminal(fd);

return lazily({ isatty }, { ReadStream: makeReadStream, WriteStream: makeWriteStream });
