// Reading a stream by lines; on a terminal, with editing and history.
"use strict";
const EventEmitter = builtin("events");
const { coded, whenAborted, callable, AbortError } = builtin("internal/errors");
const { widthOf } = builtin("internal/styles");
const emitKeypressEvents = builtin("internal/keys");

/** @type {(make: (...values: any[]) => string) => (stream: any, ...values: any[]) => boolean} Writes a control sequence. */
const control =
  (make) =>
  (stream, ...values) => {
    const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
    return stream?.write(make(...values), callback) ?? true;
  };
/** @type {(count: number, back: string, forth: string) => string} */
const step = (count, back, forth) => (count ? `\x1b[${Math.abs(count)}${count < 0 ? back : forth}` : "");

const cursorTo = control((x, y) => (typeof y === "number" ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`));
const moveCursor = control((x, y) => step(x, "D", "C") + step(y, "A", "B"));
const clearLine = control((direction) => `\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`);
const clearScreenDown = control(() => "\x1b[0J");

class Interface extends EventEmitter {
  #prompt;
  #question;
  #afterReturn = false;
  #historyIndex = -1;
  /** The row of the entry on which the terminal's cursor is. */
  #row = 0;
  line = "";
  cursor = 0;
  paused = false;
  closed = false;

  /** @param {any} options Or the input. @param {any} [output] @param {Function} [completer] @param {boolean} [terminal] */
  constructor(options, output, completer, terminal) {
    super();
    const settings = options?.input ? options : { input: options, output, completer, terminal };
    const { input, prompt = "> ", history = [], historySize = 30 } = settings;
    Object.assign(this, {
      input,
      output: settings.output,
      completer: settings.completer,
      terminal: !!(settings.terminal ?? settings.output?.isTTY),
      history,
      historySize,
    });
    this.#prompt = prompt;
    const decoder = new (builtin("string_decoder").StringDecoder)();
    const listeners = Object.entries({
      ...(this.terminal
        ? { keypress: (text, key) => this.#press(text, key) }
        : { data: (chunk) => this.#receive(decoder.write(chunk)) }),
      end: () => (this.line !== "" && this.#submit(), this.close()),
      error: (error) => this.emit("error", error),
    });
    if (this.terminal) (emitKeypressEvents(input), input.setRawMode?.(true));
    for (const [event, listener] of listeners) input.on(event, listener);
    const cancel = whenAborted(settings.signal, () => builtin("process").nextTick(() => this.close()));
    this.once(
      "close",
      () => (cancel(), listeners.forEach(([event, listener]) => input.removeListener(event, listener))),
    );
    input.resume();
  }

  /** @param {string} text */
  #receive(text) {
    if (text === "") return;
    const pieces = text.slice(this.#afterReturn && text[0] === "\n" ? 1 : 0).split(/\r\n|[\n\r\u2028\u2029]/);
    this.#afterReturn = text.endsWith("\r");
    pieces.forEach((piece, index) => ((this.line += piece), index < pieces.length - 1 && this.#submit()));
  }

  /** @returns {void} */
  #submit() {
    const [{ line, history }, question] = [this, this.#question];
    if (this.terminal) {
      this.clearLine();
      if (line.trim() !== "" && line !== history[0])
        (history.unshift(line), history.splice(this.historySize), this.emit("history", history));
    }
    [this.line, this.cursor, this.#row, this.#historyIndex, this.#question] = ["", 0, 0, -1, undefined];
    if (question) question.callback(line);
    else this.emit("line", line);
  }

  /** @param {string} line @param {number} cursor */
  #edit(line, cursor) {
    const isAppending = line.startsWith(this.line) && this.cursor === this.line.length && cursor === line.length;
    const added = line.slice(this.line.length);
    [this.line, this.cursor] = [line, cursor];
    if (!isAppending) return this._refreshLine();
    if (added !== "") this._writeToOutput(added);
    this.#row = this.getCursorPos().rows;
  }

  /** @param {number} index @returns {{ cols: number, rows: number }} */
  #placeOf(index) {
    const columns = this.output?.columns || Infinity;
    const widths = (this.getPrompt() + this.line.slice(0, index)).split("\n").map(widthOf);
    return {
      cols: widths.at(-1) % columns,
      rows: widths.reduce((rows, width) => rows + Math.floor(width / columns) + 1, -1),
    };
  }

  /** @returns {void} */
  _refreshLine() {
    const [end, place] = [this.#placeOf(this.line.length), this.getCursorPos()];
    this.output?.write(`${step(-this.#row, "A", "B")}\x1b[1G\x1b[0J`);
    this._writeToOutput(this.getPrompt() + this.line);
    this.output?.write(`\x1b[${place.cols + 1}G${step(place.rows - end.rows, "A", "B")}`);
    this.#row = place.rows;
  }

  /** @returns {Promise<void>} */
  async #complete() {
    const [before, after] = [this.line.slice(0, this.cursor), this.line.slice(this.cursor)];
    const [choices, word] = await (
      this.completer.length === 2 ? builtin("util").promisify(this.completer) : this.completer
    )(before);
    let common = choices[0] ?? word;
    while (!choices.every((choice) => choice.startsWith(common))) common = common.slice(0, -1);
    if (common.length > word.length)
      return this.#edit(before + common.slice(word.length) + after, this.cursor + common.length - word.length);
    if (choices.length > 1)
      (this._writeToOutput(`\r\n${choices.join("  ")}\r\n`), (this.#row = 0), this._refreshLine());
  }

  /** @param {string | undefined} text @param {import("readline").Key} [key] */
  #press(text, { name, ctrl, meta } = {}) {
    const [before, after, wasAfterReturn] = [
      this.line.slice(0, this.cursor),
      this.line.slice(this.cursor),
      this.#afterReturn,
    ];
    const start = (pattern) => before.length - pattern.exec(before)[0].length;
    const end = (pattern) => before.length + pattern.exec(after)[0].length;
    const move = (cursor) => this.#edit(this.line, cursor);
    const erase = (from, to = before.length) => this.#edit(this.line.slice(0, from) + this.line.slice(to), from);
    const recall = (index) =>
      index >= -1 &&
      index < this.history.length &&
      this.#edit(this.history[(this.#historyIndex = index)] ?? "", this.history[index]?.length ?? 0);
    this.#afterReturn = name === "return";
    switch (`${ctrl ? "C-" : meta ? "M-" : ""}${name}`) {
      case "return":
        return this.#submit();
      case "enter":
        return wasAfterReturn || this.#submit();
      case "C-c":
        return this.emit("SIGINT") || (this.#question?.abort?.(), this.close());
      case "C-d":
        if (this.line === "") return (this.#question?.abort?.(), this.close());
      // On a line that has text, it deletes.
      case "delete":
        return erase(before.length, end(/^.?/su));
      case "backspace":
        return erase(start(/.?$/su));
      case "C-w":
      case "M-backspace":
        return erase(start(/\S*\s*$/));
      case "C-u":
        return erase(0);
      case "C-k":
        return erase(before.length, this.line.length);
      case "left":
      case "C-b":
        return move(start(/.?$/su));
      case "right":
      case "C-f":
        return move(end(/^.?/su));
      case "C-left":
      case "M-b":
        return move(start(/\S*\s*$/));
      case "C-right":
      case "M-f":
        return move(end(/^\s*\S*/));
      case "home":
      case "C-a":
        return move(0);
      case "end":
      case "C-e":
        return move(this.line.length);
      case "up":
      case "C-p":
        return recall(this.#historyIndex + 1);
      case "down":
      case "C-n":
        return recall(this.#historyIndex - 1);
      case "tab":
        if (this.completer) return void this.#complete();
    }
    if (!text || ctrl || meta) return;
    text.split(/\r\n|[\n\r]/).forEach((piece, index) => {
      if (index > 0) this.#submit();
      this.#edit(this.line.slice(0, this.cursor) + piece + this.line.slice(this.cursor), this.cursor + piece.length);
    });
  }

  /** Leaves the entry on the screen, and starts an empty one below. @returns {void} */
  clearLine() {
    this.#edit(this.line, this.line.length);
    this._writeToOutput("\r\n");
    [this.line, this.cursor, this.#row] = ["", 0, 0];
  }

  /** @param {string} text */
  _writeToOutput(text) {
    this.output?.write(text);
  }
  /** @returns {{ cols: number, rows: number }} */
  getCursorPos() {
    return this.#placeOf(this.cursor);
  }
  /** @returns {string} */
  getPrompt() {
    return this.#question?.query ?? this.#prompt;
  }
  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }
  /** @returns {this} */
  pause() {
    return (this.paused || (this.input.pause(), (this.paused = true), this.emit("pause")), this);
  }
  /** @returns {this} */
  resume() {
    return (this.paused && (this.input.resume(), (this.paused = false), this.emit("resume")), this);
  }
  /** @param {string} text @param {import("readline").Key} [key] */
  write(text, key) {
    this.resume().terminal ? this.#press(text, key) : this.#receive(`${text}`);
  }
  /** @returns {void} */
  [Symbol.dispose]() {
    this.close();
  }

  /** @param {boolean} [keepsCursor] */
  prompt(keepsCursor) {
    if (!keepsCursor) this.cursor = 0;
    if (this.resume().terminal) this._refreshLine();
    else this._writeToOutput(this.getPrompt());
  }

  /** @param {string} query @param {any} options @param {Function} [callback] */
  question(query, options, callback = options) {
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    this.#question = { query, callback: (line) => (cancel(), callback(line)), abort: options?.abort };
    const cancel = whenAborted(options?.signal, () => (this.#question?.abort?.(), (this.#question = undefined)));
    if (this.#question) this.prompt();
  }

  /** @returns {void} */
  close() {
    if (this.closed) return;
    if (this.pause().terminal) this.input.setRawMode?.(false);
    this.closed = true;
    this.emit("close");
  }

  /** @returns {AsyncIterableIterator<string>} */
  [Symbol.asyncIterator]() {
    const events = EventEmitter.on(this, "line", { close: ["close"] });
    if (this.closed) events.return();
    return { ...events, next: () => events.next().then(({ value, done }) => ({ value: value?.[0], done })) };
  }
}

class PromisingInterface extends Interface {
  /** @param {string} query @param {{ signal?: AbortSignal }} [options] @returns {Promise<string>} */
  question(query, options) {
    return new Promise((resolve, reject) =>
      super.question(query, { ...options, abort: () => reject(new AbortError(options?.signal)) }, resolve),
    );
  }
}
// Prompt libraries use this older name.
Interface.prototype._getCursorPos = Interface.prototype.getCursorPos;
Interface.prototype.question[Symbol.for("nodejs.util.promisify.custom")] = PromisingInterface.prototype.question;

/** @type {(Class: Function) => object} */
const exportsOf = (Class) => ({ Interface: callable(Class), createInterface: (...values) => new Class(...values) });

return {
  ...exportsOf(Interface),
  promises: exportsOf(PromisingInterface),
  cursorTo,
  moveCursor,
  clearLine,
  clearScreenDown,
  emitKeypressEvents,
};
