// The project's test programs, compiled by the command and run in the browser host.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { after, test } from "node:test";
import { compile, launchChromium, repository } from "./harness";
import { openHost, transcript } from "./host-driver";

const browser = await launchChromium();
after(() => browser.close());
const { load } = await openHost(browser);

const programs = readdirSync(repository("tests/programs"), { recursive: true, encoding: "utf8" })
  .filter((path) => /^[^/]+\/[^/]+\.(c|cpp|f|f90)$/i.test(path))
  .sort()
  .map((path) => {
    const source = readFileSync(repository("tests/programs", path), "latin1");
    return {
      path: `tests/programs/${path}`,
      source,
      ranks: Number(/ ranks: (\d+)/.exec(source)?.[1]),
    };
  });

for (const { path, source, ranks } of programs.filter(({ path }) => !path.includes("/bugs/"))) {
  test(`${path} passes, also under a check and a seed`, async () => {
    const program = await load(compile(path));
    const check = !source.includes("\n// faulty: ");
    for (const options of [{}, { check, seed: 1n }]) {
      const result = await program.run({ ranks, ...options });
      assert(result.exitCode === 0 && /^ok$/m.test(result.stdout), transcript(result));
    }
  });
}

/** One wrong program for each way in which the host itself takes part in a report. */
const WRONG =
  /\/bugs\/(abort|different_roots|division_by_zero|exit_without_finalize|freed_keyval|huge_local_array|huge_variable_array|int_as_double|recv_cycle|root_only_buffer|runaway_recursion|send_send|spawned_rank_waits|threads_lock_order|threads_small_stack|uncaught_exception|unopened_file|wrong_handler)\.c(pp)?$/;

for (const { path, source, ranks } of programs.filter(({ path }) => WRONG.test(path))) {
  test(`${path} is reported with its line`, async () => {
    const result = await (await load(compile(path))).run({ ranks, check: true });
    const said = transcript(result);
    const line = source.split("\n").findIndex((text) => text.includes("// here")) + 1;
    assert.notEqual(result.exitCode, 0, said);
    assert.match(said, new RegExp(`\\.c(pp)?:${line}\\b`));
    for (const words of /expect: (.*)/.exec(source)?.[1]?.split(" ") ??
      assert.fail("it expects nothing")) {
      assert(said.toLowerCase().includes(words.toLowerCase()), said);
    }
  });
}
