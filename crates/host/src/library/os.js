// The machine and the user.
"use strict";
const machine = natives("machine");
const process = builtin("process");
const { lazily } = builtin("internal/errors");

/** @type {(name: string) => string} What Linux says of itself; elsewhere, nothing. */
const report = (name) => (process.platform === "linux" ? builtin("fs").readFileSync(`/proc/${name}`, "utf8") : "");
/** @type {(name: string) => number} */
const memory = (name) => (new RegExp(`${name}:\\s*(\\d+)`).exec(report("meminfo"))?.[1] ?? 0) * 1024;

/** @type {() => import("os").CpuInfo[]} */
function cpus() {
  const [info, counts] = [
    report("cpuinfo"),
    report("stat").match(/^cpu\d+ .*/gm) ?? Array(machine.parallelism()).fill(""),
  ];
  const [model, speed] = [
    /^model name\s*: (.*)/m.exec(info)?.[1] ?? "unknown",
    /^cpu MHz\s*: (.*)/m.exec(info)?.[1] | 0,
  ];
  return counts.map((line) => {
    const [, user = 0, nice = 0, sys = 0, idle = 0, , irq = 0] = line.split(" ").map((ticks) => ticks * 10);
    return { model, speed, times: { user, nice, sys, idle, irq } };
  });
}

/** @type {Record<string, any>} */
const os = {
  EOL: "\n",
  devNull: "/dev/null",
  cpus,
  availableParallelism: machine.parallelism,
  platform: () => process.platform,
  arch: () => process.arch,
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] ? "LE" : "BE"),
  homedir: () => process.env.HOME || machine.user()[1],
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  totalmem: () => memory("MemTotal"),
  freemem: () => memory("MemAvailable"),
  uptime: () => parseFloat(report("uptime")) || 0,
  loadavg: () => [0, 1, 2].map((index) => +report("loadavg").split(" ")[index] || 0),
  // A program that has no sockets can use none of them.
  networkInterfaces: () => ({}),
  userInfo() {
    const [username, homedir, shell] = machine.user();
    return { __proto__: null, uid: process.geteuid(), gid: process.getegid(), username, homedir, shell };
  },
};
["type", "hostname", "release", "version", "machine"].forEach(
  (name, index) => (os[name] = () => machine.uname()[index]),
);
return lazily(os, {
  constants: () => ({
    signals: natives("signals").numbers(),
    errno: Object.fromEntries(machine.errors().map(([number, code]) => [code, number])),
  }),
});
