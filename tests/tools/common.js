import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const { PROPFAN, REPOSITORY } = process.env;
export const input = (name) => join(REPOSITORY, "tests/tools/inputs", name);
export const example = (name) => join(REPOSITORY, "examples/tour", name);

const folder = mkdtempSync(join(tmpdir(), "propfan-tools-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
export const scratch = (name) => join(folder, name);

export function propfan(...words) {
  const { status, stdout, stderr } = spawnSync(PROPFAN, ["--no-cache", ...words], {
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: 300_000,
  });
  if (status !== 0) throw new Error(`propfan ${words.join(" ")} gave status ${status}: ${stderr}`);
  return stdout;
}
