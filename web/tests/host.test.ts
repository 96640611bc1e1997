// The browser host, installed from its npm package.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { compile, launchChromium, linkExecutable, repository, scratch, wasmpi } from "./harness";
import { openHost, transcript } from "./host-driver";

const browser = await launchChromium();
after(() => browser.close());
const { url, host, load } = await openHost(browser);
const extremes = await load(compile("web/tests/programs/extremes.c"));

test("the ten-line page runs a program", async () => {
  const embedding = readFileSync(join(scratch, "node_modules/wasmpi/embed.html"), "utf8");
  assert(embedding.trimEnd().split("\n").length <= 10);
  writeFileSync(join(scratch, "embed.html"), embedding);
  copyFileSync(compile("examples/hello.c"), join(scratch, "hello.wasm"));
  const page = await browser.newPage();
  await page.goto(`${url}embed.html`);
  await page.getByText("Hello from rank 3 of 4").waitFor();
  await page.close();
});

test("the package's types accept right use and refuse wrong use", () => {
  const use = `import { load } from "wasmpi";
    const program = await load("a.wasm");
    export const code: number = (await program.run({ ranks: 2, seed: 1n })).exitCode;
    // @ts-expect-error
    await program.run({ ranks: "2" });`;
  writeFileSync(join(scratch, "use.ts"), use);
  const flags = ["--noEmit", "--strict", "--target", "es2023", "--module", "preserve"];
  execFileSync(repository("web/node_modules/.bin/tsc"), [...flags, "use.ts"], {
    cwd: scratch,
    stdio: "inherit",
  });
});

test("a seed gives the same output and the same events as on the command line", async () => {
  const component = compile("web/tests/programs/surroundings.c");
  const program = await load(component);
  const outputs = new Set<string>();
  for (const seed of [1n, 2n, 2n ** 64n - 1n]) {
    const check = seed !== 2n;
    const flags = ["--seed", `${seed}`, "--trace", "trace.json", ...(check ? ["--check"] : [])];
    const native = wasmpi("run", "-n", "4", ...flags, component, "süß");
    const result = await program.run({ ranks: 4, seed, check, trace: true, args: ["süß"] });
    assert.equal(result.exitCode, 0, transcript(result));
    assert.equal(result.stdout, native.stdout);
    assert.deepEqual(
      JSON.parse(result.trace ?? ""),
      JSON.parse(readFileSync(join(scratch, "trace.json"), "utf8")),
    );
    outputs.add(result.stdout);
  }
  assert.equal(outputs.size, 3);
});

test("a machine gives the same output, time and events as on the command line", async () => {
  const work = compile("tests/tests/product/machine/work.c");
  const jobs: [string, number, string][] = [
    [compile("web/tests/programs/surroundings.c"), 6, "süß"],
    ...["farm", "poll", "clocks", "put"].map((deed): [string, number, string] => [
      work,
      deed === "farm" ? 5 : 2,
      deed,
    ]),
  ];
  for (const [component, ranks, argument] of jobs) {
    const flags = ["-n", `${ranks}`, "--machine", "ethernet", "--stats", "--trace", "trace.json"];
    const native = wasmpi("run", ...flags, component, argument);
    const program = await load(component);
    const options = { ranks, machine: "ethernet", args: [argument] };
    const traced = await program.run({ ...options, trace: true });
    for (const result of [traced, await program.run(options)]) {
      assert.equal(transcript(result), `${native.stdout}exit code 0`);
      const seconds = ((result.timing?.nanoseconds ?? NaN) / 1e9).toFixed(9);
      assert(native.stderr.includes(`simulated time ${seconds} s`), native.stderr);
    }
    const events = (json = "") => (JSON.parse(json) as { traceEvents: unknown }).traceEvents;
    assert.deepEqual(
      events(traced.trace),
      events(readFileSync(join(scratch, "trace.json"), "utf8")),
    );
  }
});

test("a study is the one that wasmpi scale writes, lines and all", async () => {
  const [component, sizes] = [compile("examples/amdahl.c"), "1,3,8"];
  const name = repository("tests/fixtures/machine-v1.toml");
  wasmpi("scale", "-n", sizes, "--machine", name, "--json", "study.json", component);
  const machine = { name, text: readFileSync(name, "utf8") };
  const json = await (await load(component)).scale({ sizes, machine, name: component });
  assert.equal(json, readFileSync(join(scratch, "study.json"), "utf8"));
});

test("an executable runs, unless it is from a later release", async () => {
  const executable = readFileSync(linkExecutable("examples/hello.c"), "latin1");
  writeFileSync(
    join(scratch, "later"),
    executable.replace("executable 1", "executable 2"),
    "latin1",
  );
  await assert.rejects(load("later"), /from a later wasmpi/);
  const result = await (await load("a.out")).run({ ranks: 1, machine: "ideal" });
  assert.equal(transcript(result), "Hello from rank 0 of 1\nexit code 0");
});

test("exploring finds the seed that the command finds, and both replay it alike", async () => {
  const component = compile("tests/programs/bugs/races/three_senders.c");
  const program = await load(component);
  const seed = await program.explore({ ranks: 4 });
  assert.match(wasmpi("explore", "-n", "4", component).stdout, new RegExp(`--seed ${seed}\\b`));
  const native = wasmpi(
    "run",
    "-n",
    "4",
    "--seed",
    `${seed}`,
    "--report",
    "report.json",
    component,
  );
  const result = await program.run({ ranks: 4, seed });
  assert.notEqual(result.exitCode, 0);
  assert.equal(result.stdout, native.stdout);
  assert.deepEqual(
    JSON.parse(result.outcome),
    JSON.parse(readFileSync(join(scratch, "report.json"), "utf8")),
  );
});

test("a component of the first release runs", async () => {
  copyFileSync(repository("tests/fixtures/component-v1.wasm"), join(scratch, "first.wasm"));
  const program = await load("first.wasm");
  for (const options of [{}, { check: true, seed: 1n, trace: true }]) {
    const result = await program.run({ ranks: 3, ...options });
    assert.equal(
      transcript(result),
      "sum 3 got 2 cancelled 1 counter 3 deletes 2 clock 1\nexit code 5",
    );
  }
});

test("a 64-bit component of the first release that had them runs", async () => {
  copyFileSync(repository("tests/fixtures/component-wasm64-v1.wasm"), join(scratch, "wide.wasm"));
  const result = await (await load("wide.wasm")).run({ ranks: 2 });
  assert.match(transcript(result), /^8 499999500000 caught\n[^]*null pointer/);
});

test("a threaded component of the first release that had them runs", async () => {
  copyFileSync(repository("tests/fixtures/component-threads-v1.wasm"), join(scratch, "team.wasm"));
  const result = await (await load("team.wasm")).run({ ranks: 1 });
  assert.equal(result.stdout, "sum 6 limit 6\n", transcript(result));
});

test("under a seed no multiply-add is fused", async () => {
  const result = await (await load(compile("tests/runtime/fused.c"))).run({ ranks: 1, seed: 1n });
  assert.equal(result.stdout, "0 0 0 0\n", transcript(result));
});

test("the exit code is the program's", async () => {
  assert.equal((await extremes.run({ ranks: 2, args: ["exit-3"] })).exitCode, 3);
});

test("a sleeping rank is no deadlock", async () => {
  const result = await extremes.run({ ranks: 2, args: ["sleep"] });
  assert.equal(result.stdout, "slept\n", transcript(result));
});

test("ranks share their files", async () => {
  const { files } = await extremes.run({ ranks: 2, args: ["share-a-file"] });
  assert.deepEqual(files["notes.txt"]?.split("\n").sort(), ["", "rank 0", "rank 1"]);
});

test("a run starts with given files, also in folders and from another run's result", async () => {
  const files = await host.evaluate(async ({ load }) => {
    const program = await load(await (await fetch("extremes.c.wasm")).arrayBuffer());
    const options = { ranks: 1, args: ["copy-a-file"] };
    const first = await program.run({ ...options, files: { "in/a": Uint8Array.of(7) } });
    const second = await program.run({ ...options, files: first.files });
    return [...second.files].map(([path, bytes]) => `${path}: ${bytes.join()}`);
  });
  assert.deepEqual(files, ["in/a: 7", "copies: 7,7"]);
});

test("a failure is reported although another rank never stops computing", async () => {
  const result = await extremes.run({ ranks: 2, args: ["abort-beside-a-spinner"] });
  assert.equal(result.exitCode, 7);
  assert.equal(result.reports[0]?.kind, "abort");
});

test("a program is held to the limit on files", async () => {
  const result = await extremes.run({ ranks: 1, args: ["fill-disk"] });
  assert.match(transcript(result), /files grew past the limit of 256 MiB[^]*exit code 125/);
});

test("a single rank can have 3 GiB, and use MPI above them", async () => {
  const result = await extremes.run({ ranks: 1, args: ["take-3-gib"], check: true });
  assert.equal(transcript(result), "7 named\nexit code 0");
});

test("MPI_Wtick is the step of the browser's clock", async () => {
  assert.equal((await extremes.run({ ranks: 1, args: ["tick"] })).stdout, "true\n");
});

test("an exit and a limit run no destructor and no handler", async () => {
  const program = await load(compile("web/tests/programs/unwinding.cpp"));
  const endings = {
    exit: /^exit code 0$/,
    "fill-disk": /files grew past the limit[^]*exit code 125/,
  };
  for (const [deed, said] of Object.entries(endings)) {
    const result = await program.run({ ranks: 1, args: [deed] });
    assert.equal(result.stdout, "");
    assert.match(transcript(result), said);
  }
});

test("32-bit ranks have the same files", async () => {
  const program = await load(compile("tests/runtime/files.c", "-m32"));
  const result = await program.run({ ranks: 4, args: ["transfer"] });
  const expected = "read 0, then 2048 records, 0 torn\nread-only -1\nnull 1\ntmp 1048576\n";
  assert.equal(result.stdout, expected, transcript(result));
  assert.deepEqual(Object.keys(result.files), ["log"]);
});

test("waiting for a lock whose holder waits in MPI is a deadlock, with its line", async () => {
  const program = await load(compile("tests/runtime/files.c"));
  const result = await program.run({ ranks: 2, args: ["hold-lock"] });
  assert.match(transcript(result), /deadlock[^]*files\.c:\d+[^]*blocked in flock/);
});

test("bad options and files are refused with their cause", async () => {
  await assert.rejects(extremes.run({ ranks: 0 }), /at least 1/);
  await assert.rejects(extremes.run({ ranks: 5000 }), /the limit is 1000/);
  await assert.rejects(extremes.run({ ranks: 1, seed: 2n ** 64n }), /seed must be/);
  await assert.rejects(extremes.run({ ranks: 1, seed: 1 as never }), /must be a bigint/);
  await assert.rejects(extremes.run({ ranks: 1, args: [10] as never }), /array of strings/);
  await assert.rejects(extremes.run({ ranks: 1, machine: "abacus" }), /not a built-in machine/);
  await assert.rejects(extremes.run({ ranks: 1, machine: 7 as never }), /must be a name/);
  await assert.rejects(extremes.explore({ ranks: 1, runs: 0 }), /number of runs/);
  await assert.rejects(
    host.evaluate(async ({ load }) =>
      (await load("extremes.c.wasm")).run({ ranks: 1, files: { "../a": new Uint8Array() } }),
    ),
    /needs a plain path/,
  );
  await assert.rejects(
    host.evaluate(({ Compiler }) => new Compiler("compiler").compile({ "../a.c": "" })),
    /needs a plain name/,
  );
  await assert.rejects(load("missing.wasm"), /missing.wasm: 404/);

  const component = [0, 97, 115, 109, 13, 0, 1, 0];
  const files: [number[], RegExp][] = [
    [[], /not WebAssembly/],
    [[0, 97, 115, 109, 1, 0, 0, 0], /core module/],
    [component, /does not export wasi:cli\/run/],
    [[...component, 1, 200], /damaged/],
  ];
  for (const [bytes, cause] of files) {
    await assert.rejects(
      host.evaluate(({ load }, bytes) => load(new Uint8Array(bytes)), bytes),
      cause,
    );
  }
});
