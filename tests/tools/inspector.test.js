import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import CDP from "chrome-remote-interface";
import { PROPFAN, input } from "./common.js";

test(
  "chrome-remote-interface sets a breakpoint, steps and reads a closure variable",
  { timeout: 60_000 },
  async (t) => {
    const child = spawn(PROPFAN, ["--inspect-brk=0", input("counter.js")]);
    t.after(() => child.kill());
    const port = /127\.0\.0\.1:(\d+)/.exec((await once(child.stderr, "data"))[0])[1];
    const client = await CDP({ host: "127.0.0.1", port, local: true });
    const { Debugger, Runtime } = client;
    const pausedBy = async (command) => (await Promise.all([Debugger.paused(), command()]))[0].callFrames[0];
    await Promise.all([Runtime.enable(), Debugger.enable()]);

    await pausedBy(() => Runtime.runIfWaitingForDebugger());
    assert.equal((await pausedBy(() => Debugger.resume())).location.lineNumber, 12);
    await Debugger.setBreakpointByUrl({ urlRegex: "counter\\.js$", lineNumber: 5 });
    assert.equal((await pausedBy(() => Debugger.resume())).functionName, "next");
    const { scopeChain } = await pausedBy(() => Debugger.stepOver());
    const { result } = await Runtime.getProperties({
      objectId: scopeChain.find((scope) => scope.type === "closure").object.objectId,
    });
    assert.deepEqual(Object.fromEntries(result.map(({ name, value }) => [name, value.value])), { step: 3, count: 6 });

    await Promise.all([client.close(), once(child, "exit")]);
  },
);
