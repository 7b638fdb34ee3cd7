// Facts about the operating system.
"use strict";
const { env, platform, arch } = builtin("process");
const { parallelism } = natives("process");

return {
  EOL: "\n",
  platform: () => platform,
  arch: () => arch,
  homedir: () => env.HOME ?? "/",
  tmpdir: () => env.TMPDIR?.replace(/(?<=.)\/$/, "") || "/tmp",
  availableParallelism: parallelism,
  cpus: () => Array.from({ length: parallelism() }, () => ({ model: "unknown", speed: 0 })),
};
