// Builds a component as `wasmpi run program.c` does: clang's plan, with wasmpi's flags and libraries.
import { componentNew } from "@bytecodealliance/jco-transpile/wasm-tools";
import { split } from "shlex";
import { messageOf } from "../error";
import { serve } from "../remote";
import { parseDiagnostics } from "./diagnostics";
import { Llvm, ToolFailed, type Tree } from "./llvm";
import type { Compilation, CompileRequest, DownloadProgress } from "./types";

const C = /\.c$/;
const CXX = /\.(C|cc|cpp|cxx|c\+\+)$/;
const MODULE = "linked.wasm";

let llvm: Llvm | undefined;
/** By the names of the files, on which alone a plan depends. */
const plans = new Map<string, string[][]>();

serve<CompileRequest, DownloadProgress, Compilation>(async ({ folder, sources }, onProgress) => {
  llvm ??= await Llvm.load(folder, onProgress);
  let log = "";
  const say = (text: string) => (log += text);
  const component = await build(llvm, sources, say).catch((error: unknown) => {
    if (!(error instanceof ToolFailed)) say(`error: the compiler gave up: ${messageOf(error)}\n`);
    return undefined;
  });
  return { component, log, diagnostics: parseDiagnostics(log) };
});

async function build(
  llvm: Llvm,
  sources: Tree,
  say: (text: string) => void,
): Promise<Uint8Array<ArrayBuffer>> {
  let files: Tree = { ...sources, tmp: {} };
  const names = Object.keys(sources).join("/");
  const steps = plans.get(names) ?? (await plan(llvm, files, say));
  plans.set(names, steps);
  for (const step of steps) {
    files = await llvm.run(step[0] === "wasm-ld" ? completeLink(step, llvm) : step, files, say);
  }
  const component = await componentNew(files[MODULE] as Uint8Array, [
    ["wasi_snapshot_preview1", llvm.adapter],
  ]);
  return component as Uint8Array<ArrayBuffer>;
}

/** This clang cannot start processes, so it is asked which it would start. */
async function plan(llvm: Llvm, files: Tree, say: (text: string) => void): Promise<string[][]> {
  const names = Object.keys(files).filter((name) => C.test(name) || CXX.test(name));
  const inputs = names.map((name) => (/^[-@]/.test(name) ? `./${name}` : name));
  const cxxLibrary = names.some((name) => CXX.test(name)) ? ["-lstdc++"] : [];
  let text = "";
  try {
    await llvm.run(
      ["clang", "-###", ...llvm.flags.compile, "-O2", "-o", MODULE, ...inputs, ...cxxLibrary],
      files,
      (more) => (text += more),
    );
  } catch (error) {
    say(text);
    throw error;
  }
  const commands = text.split("\n").filter((line) => line.startsWith(' "'));
  return commands
    .map((line) => split(line.replaceAll("\\$", "$")))
    .map((words) => (words[0] ? words : words.slice(1)));
}

/** The first archive to define a symbol wins, so wasmpi's go before the system's. */
function completeLink(step: string[], { flags }: Llvm): string[] {
  const system = step.findIndex((word) => word === "-lc" || word.startsWith("-lc++"));
  return [
    "wasm-ld",
    ...flags.link,
    ...step.slice(1, system),
    ...flags.libraries,
    ...step.slice(system),
  ];
}
