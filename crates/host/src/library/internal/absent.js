// The core modules that propfan does not have. Packages load them in case they are needed, so each can be imported, and
// throws only when one of its functions or classes is used.
"use strict";
const { absentMembers } = builtin("internal/errors");

const HTTP = "Agent Server createServer get request";
const DNS =
  "Resolver lookup lookupService resolve resolve4 resolve6 reverse getServers setServers setDefaultResultOrder";
const NAMES = {
  cluster: "fork setupPrimary disconnect Worker",
  dgram: "Socket createSocket",
  dns: DNS,
  "dns/promises": DNS,
  domain: "Domain create",
  ffi: "dlopen",
  http: `${HTTP} ClientRequest IncomingMessage OutgoingMessage ServerResponse validateHeaderName validateHeaderValue`,
  http2: "connect createServer createSecureServer Http2ServerRequest Http2ServerResponse",
  https: HTTP,
  inspector: "Session open close waitForDebugger",
  "inspector/promises": "Session open close waitForDebugger",
  net: "BlockList Server Socket SocketAddress connect createConnection createServer",
  punycode: "decode encode toASCII toUnicode",
  repl: "REPLServer start",
  sea: "getAsset getRawAsset",
  sqlite: "DatabaseSync StatementSync backup",
  "stream/web":
    "ReadableStream WritableStream TransformStream CompressionStream DecompressionStream TextDecoderStream TextEncoderStream",
  test: "test describe it suite before after beforeEach afterEach mock run",
  "test/reporters": "dot junit lcov spec tap",
  tls: "Server TLSSocket checkServerIdentity connect createSecureContext createServer",
  trace_events: "createTracing getEnabledCategories",
  wasi: "WASI",
  worker_threads:
    "Worker BroadcastChannel receiveMessageOnPort getEnvironmentData setEnvironmentData markAsUntransferable",
};

/** @type {Record<string, () => object>} What is true of a program that uses none of it. */
const FACTS = {
  cluster: () => ({ isPrimary: true, isMaster: true, isWorker: false }),
  constants: () => ({
    ...builtin("os").constants.errno,
    ...builtin("os").constants.signals,
    ...builtin("fs").constants,
  }),
  dns: () => ({ promises: builtin("dns/promises") }),
  http2: () => ({ constants: {} }),
  inspector: () => ({ url: () => undefined }),
  net() {
    const isIPv4 = (text) => /^((25[0-5]|(2[0-4]|1\d|[1-9]?)\d)(\.(?!$)|$)){4}$/.test(text);
    const isIPv6 = (text) =>
      /^[\da-f:.]+(%[\w.:-]+)?$/i.test(text) && builtin("internal/url").URL.canParse(`http://[${text.split("%")[0]}]`);
    return { isIPv4, isIPv6, isIP: (text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0) };
  },
  sea: () => ({ isSea: () => false }),
  sys: () => builtin("util"),
  worker_threads() {
    const { MessageChannel, MessagePort } = builtin("internal/channel");
    return {
      isMainThread: true,
      threadId: 0,
      parentPort: null,
      workerData: null,
      SHARE_ENV: Symbol.for("nodejs.worker_threads.SHARE_ENV"),
      MessageChannel,
      MessagePort,
    };
  },
};

/** @type {(name: string) => object} */
return (name) => {
  const members = { ...(NAMES[name] && absentMembers(name, NAMES[name])), ...FACTS[name]?.() };
  return name === "test" ? Object.assign(members.test, members) : members;
};
