// Messages: between a process and one that it forked, as lines of JSON; and between two ports of one process.
"use strict";
const { coded, lazily } = builtin("internal/errors");
const { nextTick, setImmediate } = natives("loop");

/** @type {(owner: any, fd: number, isChild: boolean) => import("stream").Duplex} Gives a process object `send` and its kin. */
function connect(owner, fd, isChild) {
  const pipe = new (builtin("internal/pipe").Pipe)(fd, {}).setEncoding("utf8");
  let partial = "";
  const close = () => {
    if (!owner.connected) return;
    owner.connected = false;
    pipe.end();
    nextTick(() => owner.emit("disconnect"));
  };
  const listen = () =>
    pipe.listenerCount("data") > 0 ||
    pipe.on("data", (text) => {
      const lines = text.split("\n");
      [lines[0], partial] = [partial + lines[0], ""];
      partial = lines.pop();
      for (const line of lines) nextTick(() => owner.emit("message", JSON.parse(line)));
    });
  pipe.on("end", close).on("error", close);
  // A child reads, and so stays alive, only while it has listeners.
  const isAwaited = (event) => event === "message" || event === "disconnect";
  if (!isChild) listen();
  else {
    owner.on("newListener", (event) => isAwaited(event) && (pipe.ref(), listen()));
    owner.on(
      "removeListener",
      (event) =>
        isAwaited(event) && owner.listenerCount("message") + owner.listenerCount("disconnect") === 0 && pipe.unref(),
    );
  }
  Object.assign(owner, {
    connected: true,
    channel: pipe,
    disconnect: close,
    /** @param {unknown} message @param {...any} rest @returns {boolean} */
    send(message, ...rest) {
      const callback = rest.find((value) => typeof value === "function");
      if (owner.connected && !isChild) return pipe.write(`${JSON.stringify(message)}\n`, callback);
      let error = owner.connected ? null : coded(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed");
      try {
        // A child writes at once, since it may exit straight after.
        if (!error) builtin("fs").writeSync(fd, `${JSON.stringify(message)}\n`);
      } catch (failure) {
        if (!failure.syscall) throw failure;
        error = failure;
      }
      nextTick(() => (callback ? callback(error) : error && owner.emit("error", error)));
      return !error;
    },
  });
  return pipe;
}

/** @type {() => { MessagePort: Function, MessageChannel: Function }} */
function makePorts() {
  const { EventTarget, Event } = builtin("internal/event_target");
  const partners = new WeakMap();

  class MessagePort extends EventTarget {
    onmessage = null;

    /** @param {unknown} message @param {ArrayBuffer[]} [transfer] */
    postMessage(message, transfer) {
      const [data, partner] = [builtin("internal/clone").structuredClone(message, { transfer }), partners.get(this)];
      if (!partner) return;
      setImmediate(() => {
        const event = Object.assign(new Event("message"), { data });
        partner.onmessage?.(event);
        partner.dispatchEvent(event);
      });
    }

    /** @param {string} type @param {Function} listener @returns {this} */
    on(type, listener) {
      return (this.addEventListener(type, ({ data }) => listener(data)), this);
    }
    /** @returns {void} */
    close() {
      (partners.delete(partners.get(this)), partners.delete(this));
    }
  }
  // A port delivers from the start, and only a message on its way keeps the program alive.
  for (const name of ["start", "ref", "unref"]) MessagePort.prototype[name] = () => {};

  class MessageChannel {
    port1 = new MessagePort();
    port2 = new MessagePort();

    constructor() {
      partners.set(this.port1, this.port2).set(this.port2, this.port1);
    }
  }
  return { MessagePort, MessageChannel };
}

const made = lazily({}, { ports: makePorts });
return lazily(
  { connect },
  { MessagePort: () => made.ports.MessagePort, MessageChannel: () => made.ports.MessageChannel },
);
