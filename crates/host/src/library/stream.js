// The base class of streams. Readable and Writable are not provided.
"use strict";
const EventEmitter = builtin("events");

function Stream() {
  EventEmitter.call(this);
}
Object.setPrototypeOf(Stream.prototype, EventEmitter.prototype);

Stream.prototype.pipe = function (target, { end = true } = {}) {
  this.on("data", (chunk) => target.write(chunk) === false && this.pause?.());
  target.on("drain", () => this.resume?.());
  if (end) this.once("end", () => target.end?.());
  target.emit("pipe", this);
  return target;
};
return (Stream.Stream = Stream);
