// The playground end to end: running, editing and compiling.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { unzipSync } from "fflate";
import examples from "../../examples/examples.json";
import { compile, linkExecutable, repository, scratch, wasmpi, WASMPI } from "./harness";
import { Playground, program } from "./page-driver";
import { startSession } from "./page-session";

const { url, requests, newContext, visit } = await startSession();

// The tests share one page, in order, so that the compiler is loaded once.
const playground = await Playground.open(await newContext(), url);
const { page } = playground;

const editedLine = () => playground.selectedLine();

/** Runs a command that the page gave, and returns what it printed if it failed. */
function failureOf(command: string): string {
  const env = { ...process.env, PATH: `${dirname(WASMPI)}:${process.env.PATH}` };
  try {
    execSync(command, { cwd: scratch, env, stdio: "pipe" });
  } catch (error) {
    return String((error as { stdout: Buffer }).stdout);
  }
  return assert.fail(`${command} does not fail`);
}

for (const { title, prints, fails, racy } of examples) {
  test(`the example "${title}" runs without the compiler`, async () => {
    await playground.choose(title);
    const status = await playground.press("Run");
    assert((await playground.output()).includes(prints), await playground.output());
    const reports = await page.locator(".report").allInnerTexts();
    if (fails) assert.match(`${status}\n${reports.join()}`, new RegExp(`^Failed[^]*${fails}`));
    else if (!racy) assert.deepEqual([status.split(":")[0], reports], ["Finished", []]);
    assert(!requests.some((path) => path.includes("/compiler/")));
  });
}

test("100 ranks run, and more than the browser holds are refused", async () => {
  await playground.choose("A token ring");
  await playground.field("Ranks").fill("500");
  await playground.press("Run");
  await playground.notice(/This browser has room for 1\d\d ranks, not 500/);
  await playground.field("Ranks").fill("100");
  assert.match(await playground.press("Run"), /^Finished: 100 ranks/);
  assert.match(await playground.output(), /After lap 3 the token is 300/);
});

test("a report is marked on its line", async () => {
  await playground.choose("A deadlock");
  await playground.press("Run");
  assert.match(
    await page.locator(".cm-line:has(.cm-lintRange-error)").innerText(),
    /MPI_Recv\(&heard/,
  );
  assert.match(await page.locator(".report").innerText(), /16 \|\s+MPI_Recv\(&heard/);
  await page.getByRole("button", { name: /deadlock\.c:16/ }).click();
  assert.match(await editedLine(), /MPI_Recv/);
  await page.locator(".cm-lint-marker-error").hover();
  assert.match(await page.locator(".cm-diagnostic").innerText(), /ranks 0–2: blocked in MPI_Recv/);
});

test("Explore finds the race whatever is in Seed, and Run and its command replay it", async () => {
  copyFileSync(repository("examples/race.c"), join(scratch, "race.c"));
  for (const check of [true, false]) {
    await playground.choose("A race to explore");
    await playground.field("Seed").fill("junk");
    await playground.field("Check").setChecked(check);
    assert.match(await playground.press("Explore"), /^Failed/);
    const command = await playground.field("Command").inputValue();
    assert.equal(failureOf(command), "Message 1 came from rank 3\n");
    assert.match(await playground.press("Run"), /^Failed/);
    assert.equal(await playground.output(), "Message 1 came from rank 3\n");
  }
});

test("the timeline describes calls and leads to their lines", async () => {
  await playground.choose("A token ring");
  await playground.press("Run");
  assert.match(await (await playground.tab("Timeline")).innerText(), /12 messages/);
  await playground.frame();
  const canvas = page.locator("canvas");
  const width = (await canvas.boundingBox())?.width ?? 0;
  // The last rank waits for the token for most of each lap, and never for it to be taken.
  const seen = [];
  let position = { x: 0, y: 0 };
  for (let x = width * 0.4; x < width * 0.8; x += width * 0.04) {
    await canvas.hover({ position: { x, y: 26 + 3.5 * 88 } });
    seen.push((await page.getByRole("tooltip").allInnerTexts()).join());
    if (seen.at(-1)?.startsWith("MPI_Recv")) position = { x, y: 26 + 3.5 * 88 };
  }
  const waits = seen.filter((text) => /^MPI_Recv\n.*source=2.*\nrank 3, .*ring\.c:24/.test(text));
  assert(waits.length >= seen.length * 0.6, seen.join("\n"));
  await canvas.click({ position });
  assert.match(await editedLine(), /MPI_Recv\(&token/);

  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  assert.match(await editedLine(), /MPI_Send\(&token/);

  const picture = async () => (
    await playground.frame(),
    canvas.evaluate((element: HTMLCanvasElement) => element.toDataURL())
  );
  await playground.button("Fit").click();
  const whole = await picture();
  await playground.button("Zoom in").click();
  assert.notEqual(await picture(), whole);
  await playground.button("Fit").click();
  assert.equal(await picture(), whole);
});

test("the traffic matrix shows the ring", async () => {
  const cells = await (
    await playground.tab("Traffic")
  )
    .locator("td.used")
    .evaluateAll((all) => all.map((cell) => cell.getAttribute("title")));
  assert.deepEqual(
    cells,
    ["0 → 1", "1 → 2", "2 → 3", "3 → 0"].map((pair) => `${pair}: 3 messages, 12 B`),
  );
});

test("the registry steps through keyvals, attributes and callbacks", async () => {
  await playground.choose("Keyval callbacks");
  await playground.press("Run");
  const panel = await playground.tab("Registry");
  await playground.field("Rank to follow").selectOption("1");
  const slider = playground.field("Step");
  const steps = [];
  for (let left = Number(await slider.getAttribute("max")); left > 0; left--) {
    steps.push(
      `${await panel.locator(".step").innerText()} [${(await panel.locator(".object code").allInnerTexts()).join()}]`,
    );
    await slider.press("ArrowRight");
  }
  const story = [
    /creates keyval 1024/,
    /sets keyval 1025 to 42 .*\[1024 = 1,1025 = 42\]/,
    /copy callback of keyval 1024 .* MPI_SUCCESS, with a copy/,
    /copies keyval 1024 .*\[1024 = 1,1025 = 42,1024 = 2\]/,
    /frees keyval 1024/,
    /delete callback of keyval 1024 .* MPI_SUCCESS/,
    /lets go of keyval 1024.*\[\]/,
  ];
  assert.match(steps.join("\n"), new RegExp(story.map(({ source }) => source).join("[^]*")));

  await slider.fill("3");
  const before = await panel.innerText();
  await playground.tab("Output");
  assert.equal(await (await playground.tab("Registry")).innerText(), before);
});

test("a written file can be downloaded, and so can a trace, which opens again", async () => {
  await playground.choose("A manager and workers");
  await playground.press("Run");
  await playground.tab("Files");
  const picture = await playground.download("Save mandelbrot.pgm");
  assert.equal(picture.bytes.length, "P5 256 96 255\n".length + 256 * 96);
  const trace = await playground.download("Save trace.json");
  await playground.choose("Hello, ranks");
  await playground.drop(trace.name, trace.bytes);
  await page.getByRole("tabpanel").getByText("196 messages").waitFor();
});

test("an edit is compiled and run from the keyboard, with arguments and input, and shown as text", async () => {
  await playground.choose("Broadcast and reduce");
  await playground.type(
    program('int n = 0; scanf("%d", &n); printf("<b>%s</b> %d %d\\n", argv[2], rank, n);'),
  );
  await playground.field("Ranks").fill("2");
  await playground.field("Arguments").fill("one 'två tre'");
  await playground.field("Standard input").fill("42");
  await playground.editor.press("Control+Enter");
  await page.getByRole("progressbar").waitFor();
  assert.match(await playground.settled(), /^Finished/);
  assert.equal(await playground.output(), "<b>två tre</b> 0 42\n<b>två tre</b> 1 0\n");
  await playground.button("By rank").click();
  assert.match(await page.getByRole("region", { name: "Rank 1" }).innerText(), /1 0/);
  await playground.button("Merged").click();
});

test("what the page compiles runs on the command line", async () => {
  const { name, bytes } = await playground.download("The component", "save");
  writeFileSync(join(scratch, name), bytes);
  assert.equal(wasmpi("run", "-n", "1", name, "a", "b").stdout, "<b>b</b> 0 0\n");
});

test("compile and link errors are shown, and marked on their lines", async () => {
  await playground.type(program("nonsense = 1;"));
  assert.equal(await playground.press("Run"), "It does not compile");
  assert.match(await page.locator(".cm-line:has(.cm-lintRange-error)").innerText(), /nonsense/);
  await playground.type(program("void nowhere(void); nowhere();"));
  await playground.press("Run");
  assert.match(await page.locator(".compiler").innerText(), /undefined symbol: nowhere/);
  await playground.type(program("MPI_Barier(MPI_COMM_WORLD);"));
  await playground.press("Run");
  assert.deepEqual(await playground.markedLines(), ["    MPI_Barier(MPI_COMM_WORLD);"]);
});

test("calls that disagree with their functions work as under the command", async () => {
  await playground.type(`int printf(const char *, ...);
    void main() { printf("%d %d\\n", sizeof(long), twice(21)); }
    int twice(long half) { return 2 * half; }`);
  await playground.field("Ranks").fill("1");
  assert.match(await playground.press("Run"), /^Finished/);
  assert.equal(await playground.output(), "8 42\n");
});

test("OpenMP is compiled with its flag, and has real teams", async () => {
  await playground.type(`#include <omp.h>
    #include <stdio.h>
    int main(void) { int sum = 0;
    #pragma omp parallel num_threads(4) reduction(+ : sum)
    sum += omp_get_thread_num();
    printf("%d\\n", sum); }`);
  await playground.field("Flags").fill("-fopenmp");
  assert.match(await playground.press("Run"), /^Finished/);
  assert.equal(await playground.output(), "6\n");
  await playground.field("Flags").fill("");
});

test("MPI's names are completed, with their parameters", async () => {
  await playground.type("");
  await playground.editor.press("Delete");
  await playground.editor.pressSequentially("MPI_Bcas");
  await page.getByRole("option", { name: "MPI_Bcast", exact: true }).click();
  assert.equal(
    await playground.editor.innerText(),
    "MPI_Bcast(buffer, count, datatype, root, comm)",
  );
});

test("Enter takes a completion only if it goes on from what was typed", async () => {
  const texts = {
    "x = mpi_rank": /^x = mpi_rank\n/,
    MPI_INT: /^MPI_INT\n/,
    MPI_Bcas: /^MPI_Bcast\(/,
  };
  for (const [typed, result] of Object.entries(texts)) {
    await playground.editor.press("Control+a");
    await playground.editor.pressSequentially(typed);
    await page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)").waitFor();
    // The editor ignores keys for a moment after its list has opened.
    await page.waitForTimeout(150);
    await page.keyboard.press("Enter");
    assert.match(await playground.editor.innerText(), result);
  }
});

test("fields keep what is typed on the way to a new value", async () => {
  await playground.choose("Broadcast and reduce");
  await playground.field("Standard input").press("Control+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("77");
  assert.equal(await playground.field("Standard input").inputValue(), "77");

  await playground.field("Ranks").fill("10");
  for (const key of ["Home", "Delete", "2"]) await page.keyboard.press(key);
  assert.equal(await playground.field("Ranks").inputValue(), "20");
});

test("a program of several files is compiled with its flags, and reads its input", async () => {
  await playground.drop(
    "several.zip",
    readFileSync(repository("web/tests/fixtures/program-v2.zip")),
  );
  await playground.button("lib/sum.c").waitFor();
  assert.match(await playground.press("Run"), /^Finished: 3 ranks/);
  assert.equal(await playground.output(), "grüße: 7 × (1 + 2 + 255) = 1806\n");
  assert.doesNotMatch(await (await playground.tab("Files")).innerText(), /numbers/);

  await playground.field("Arguments").fill("'it is' abort");
  assert.match(await playground.press("Explore"), /^Failed with exit code 9/);
  const command = await playground.field("Command").inputValue();
  await page.getByRole("button", { name: /lib\/sum\.c:\d/ }).click();
  assert.match(await editedLine(), /MPI_Abort/);

  const { bytes } = await playground.download("The whole program", "save");
  for (const [path, contents] of Object.entries(unzipSync(bytes))) {
    mkdirSync(dirname(join(scratch, path)), { recursive: true });
    writeFileSync(join(scratch, path), contents);
  }
  assert.equal(failureOf(command), await playground.output());
  assert.match(await playground.output(), /^it is: 7/);
});

test("output is whole before a failed assert, in colour, and never wrapped", async () => {
  await playground.pick("program", "New program");
  await playground.type(`#include <assert.h>
    ${program(`printf("\\033[2J\\033[1;31mred\\033[0m %0300d", 0); assert(rank == 9);`)}`);
  await playground.field("Ranks").fill("1");
  await playground.press("Run");
  assert((await playground.output()).includes(`red ${"0".repeat(300)}`));
  assert.equal(await page.locator(".line .bold[style*=error]").innerText(), "red");
  assert(((await page.locator(".line:has(.bold)").boundingBox())?.height ?? 99) < 30);
});

test("deep recursion works, and past the browser's limit that limit is named", async () => {
  await playground.type(`#include <stdio.h>
    #include <stdlib.h>
    volatile long sink;
    long depth(long n) { if (n == 0) return 0; long below = depth(n - 1); sink = below; return below + 1; }
    int main(int argc, char **argv) { printf("%ld", depth(atol(argv[1]))); }`);
  await playground.field("Arguments").fill("100000");
  await playground.press("Run");
  assert.equal(await playground.output(), "100000");
  await playground.field("Arguments").fill("50000000");
  await playground.press("Run");
  assert.match(await page.locator(".report").innerText(), /browser's stack .* a million/);
});

test("a C++ file with a BOM, CRLF, Latin-1 and an odd name runs, and reports name its line", async () => {
  const source = `#include <vector> // caf\xe9\n${program("MPI_Abort(MPI_COMM_WORLD, std::vector<int>(5).size());")}`;
  const name = "-mon $essai <é>.cpp";
  await playground.drop(
    name,
    Buffer.from(`\xef\xbb\xbf${source.replaceAll("\n", "\r\n")}`, "latin1"),
  );
  await playground.notice(/is not UTF-8, and was read as Latin-1/);
  assert.match(await playground.editor.innerText(), /^#include <vector> \/\/ café/);
  assert.match(await playground.press("Run"), /^Failed with exit code 5/);
  assert((await page.locator(".report").first().innerText()).includes(`${name}:10`));
  assert.match(await page.locator(".cm-line:has(.cm-lintRange-error)").innerText(), /MPI_Abort/);
});

test("a dropped component runs, and Stop, a flood and a lack of memory leave the page whole", async () => {
  await playground.drop("extremes.wasm", readFileSync(compile("web/tests/programs/extremes.c")));
  await page.getByText("A compiled component").waitFor();
  await playground.field("Arguments").fill("spin");
  await playground.button("Run").click();
  await page.getByText("spinning").waitFor();
  await playground.button("Stop").click();
  assert.match(await playground.settled(), /^Stopped/);

  await playground.field("Arguments").fill("flood");
  assert.match(await playground.press("Run"), /^Failed/);
  assert.match(await page.locator(".report").innerText(), /printed too much/);

  await playground.field("Arguments").fill("eat-memory");
  await playground.press("Run");
  assert.match(await playground.output(), /out of memory/);
});

test("an executable opens whatever its name, and Check says how to check its memory", async () => {
  await playground.drop("hello", readFileSync(linkExecutable("examples/hello.c")));
  await page.locator(".file-name").getByText("hello", { exact: true }).waitFor();
  assert.match(await playground.press("Run"), /^Finished/);
  assert.match(await playground.output(), /Hello from rank 0/);
  assert.match(await page.locator(".compiler").innerText(), /build hello with -fsanitize=address/);
});

test("files of the wrong kind get a plain message", async () => {
  await playground.drop("picture.wasm", "GIF89a");
  await playground.notice(/picture.wasm: .*not WebAssembly/);
  await playground.drop("other.json", "{}");
  await playground.notice(/other.json: it was not written by wasmpi/);
  await playground.drop("cut.json", '{"traceEvents": [');
  await playground.notice(/cut.json: it is not JSON/);
  await playground.drop("later.json", '{"otherData": {"format": "wasmpi-trace", "version": 2}}');
  await playground.notice(/later.json: it has version 2, from a newer wasmpi/);
  await playground.drop("cut.zip", "PK");
  await playground.notice(/cut.zip: it is no zip/);
  await playground.drop("heat.f90", "");
  await playground.notice(/heat.f90: the page compiles only C and C\+\+/);
});

test("the compiler is not fetched again after a reload", async () => {
  await playground.pick("program", "New program");
  await playground.type(program('puts("my draft");'));
  await page.reload();
  requests.length = 0;
  await playground.press("Run");
  assert.match(await playground.output(), /my draft/);
  assert.deepEqual(
    requests.filter((path) => path.endsWith(".gzip")),
    [],
  );
});

test("a wrong file in place of the compiler's is refused, and is not kept", async () => {
  const damage = async (contents?: string) => {
    await page.evaluate(async (contents) => {
      const cache = await caches.open("wasmpi-compiler");
      const key = (await cache.keys()).find(({ url }) => url.includes("libraries")) as Request;
      await (contents ? cache.put(key, new Response(contents)) : cache.delete(key));
    }, contents);
    await page.reload();
  };
  await damage("<html>An earlier release has cached this.");
  for (const body of ["<html>Log in to the network.", gzipSync("Some other file.")]) {
    await page.context().route("**/libraries-*", (route) => route.fulfill({ body }), { times: 1 });
    assert.equal(await playground.press("Run"), "Could not run");
    await playground.notice(/libraries.*the server sent another file/);
  }
  assert.match(await playground.press("Run"), /^Finished/);
});

test("a failed fetch of MPI's names is tried again", () =>
  visit(async (visitor) => {
    await visitor.page.route("**/completions*", (route) => route.abort(), { times: 1 });
    await visitor.editor.press("Control+a");
    await Promise.all([
      visitor.page.waitForEvent("requestfailed"),
      visitor.editor.pressSequentially("MPI_"),
    ]);
    await visitor.editor.pressSequentially("Bcas");
    await visitor.page.getByRole("option", { name: "MPI_Bcast", exact: true }).waitFor();
  }));

test("a trace of version 1 still opens", async () => {
  await playground.drop("trace.json", readFileSync(repository("tests/fixtures/trace-v1.json")));
  await page
    .getByRole("tabpanel")
    .getByText(/[1-9]\d* calls, [1-9]\d* message/)
    .waitFor();
  assert.notEqual(await (await playground.tab("Traffic")).locator("td.used").count(), 0);
  assert.match(await (await playground.tab("Registry")).innerText(), /creates keyval/);
});

test("a trace with threads gives each a lane below its rank's", async () => {
  const trace = readFileSync(repository("tests/fixtures/trace-threads-v1.json"));
  await playground.drop("trace.json", trace);
  const timeline = (await playground.tab("Timeline")).getByRole("application");
  await timeline.press("ArrowRight");
  for (const lane of ["0, thread 1", "0, thread 2", "1", "1, thread 1"]) {
    await timeline.press("ArrowDown");
    await page
      .getByRole("tooltip")
      .getByText(new RegExp(`^rank ${lane}, (?!thread)`))
      .waitFor();
  }
});

test("a link of version 1 still opens", async () => {
  await page.goto(url + readFileSync(repository("web/tests/fixtures/link-v1.txt"), "utf8").trim());
  await playground.notice(/came from a link/);
  assert(!(await playground.field("Record").isChecked()));
  assert.match(await playground.press("Run"), /^Finished: 3 ranks/);
  assert.equal(await playground.output(), "grüße aus version 1: 42\n");
});

test("on a phone without JSPI the page fits, follows the dark theme and says what is missing", async () => {
  const phone = await newContext({
    viewport: { width: 360, height: 740 },
    colorScheme: "dark",
  });
  await phone.addInitScript("delete WebAssembly.Suspending");
  const visitor = await Playground.open(phone, url);
  await visitor.notice(/lacks .*JSPI/);
  assert.equal(await visitor.page.evaluate("document.documentElement.scrollWidth"), 360);
  const status = await visitor.page.getByRole("status").boundingBox();
  assert(status && status.y + status.height <= 740);
  const scheme = () => visitor.page.evaluate("getComputedStyle(document.body).colorScheme");
  assert.equal(await scheme(), "dark");
  await visitor.button("Switch between light and dark").click();
  assert.equal(await scheme(), "light");
  await phone.close();
});
