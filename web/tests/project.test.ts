// What the page makes of a program's files, without a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fromArchive, toArchive } from "../page/project/archive";
import { DEFAULT_SETTINGS } from "../page/project/project";
import { sourcesOf } from "../page/trace/sources";
import type { Trace } from "../page/trace/trace";

function programOf(names: string[]) {
  return { ...DEFAULT_SETTINGS, title: "a", files: names.map((name) => ({ name, text: name })) };
}

test("a zip gives back every file, or is not made", () => {
  const names = ["main.c", ".vscode/a.json", "a\\b.txt"];
  const { files } = fromArchive(toArchive(programOf(names)));
  assert.deepEqual(
    files.map(([name]) => name),
    names,
  );
  assert.throws(() => toArchive(programOf([".wasmpi.json"])), /Rename \.wasmpi\.json/);
});

test("a trace leads only to a source that has its very calls", () => {
  const trace = { calls: [{ file: "main.c", line: 1, name: "MPI_Send" }] } as Trace;
  const fits = (text: string) => sourcesOf(trace, [{ name: "main.c", text }]).length === 1;
  assert(fits("MPI_Send(") && fits("MPI_Sendrecv(); PMPI_Send (") && !fits("MPI_Sendrecv("));
});
