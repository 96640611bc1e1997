// The command that the page offers for a failure that Explore has found.
import assert from "node:assert/strict";
import { test } from "node:test";
import { replayCommand } from "../page/project/command";
import { DEFAULT_SETTINGS } from "../page/project/project";

test("a first argument that is named like a source is not compiled", () => {
  for (const [typed, ending] of [
    ["input.c", "main.c -- input.c"],
    ["data.f 2", "main.c -- data.f 2"],
    ["2 input.c", "main.c 2 input.c"],
  ] as const) {
    const files = [{ name: "main.c", text: "" }];
    const project = { ...DEFAULT_SETTINGS, title: "", args: typed, files };
    const command = replayCommand(project, { seed: 1n, bufferSends: false });
    assert(command.endsWith(ending), command);
  }
});
