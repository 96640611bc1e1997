// From settings as they are typed to what the host, or a shell, takes.
import { join, quote, split } from "shlex";
import type { Failure, JobOptions, MachineChoice } from "../../host";
import { bytesOf, isSource, needsCommand, roleOf, stemOf } from "./files";
import type { Project } from "./project";

export function words(typed: string, what: "arguments" | "flags"): string[] {
  try {
    return split(typed);
  } catch (cause) {
    throw new Error(`The ${what} end inside a quotation or after a backslash.`, { cause });
  }
}

export function seedOf({ seed }: Project): bigint | undefined {
  if (!/^\s*\d*\s*$/.test(seed)) throw new Error("A seed must be a whole number, or left empty.");
  return seed.trim() ? BigInt(seed) : undefined;
}

/** Whether a file's name says that it describes a machine. */
export function isMachineFile({ name }: { name: string }): boolean {
  return name.endsWith(".toml");
}

export function machineOf({ machine: name, files }: Project): MachineChoice | undefined {
  if (!isMachineFile({ name })) return name || undefined;
  const file = files.find((each) => each.name === name);
  if (!file) throw new Error(`The program has no machine file ${name}. Choose another machine.`);
  return { name, text: new TextDecoder().decode(bytesOf(file)) };
}

/** As under `wasmpi run`, Check compiles with the checks of memory. */
export function flagsOf({ flags, check }: Project): string[] {
  return [...(check ? ["-fsanitize=address"] : []), ...words(flags, "flags")];
}

/** `{n}` is the rank count in every run, so that the same arguments serve Run and Scale. */
function argumentsOf({ args, ranks }: Project): string[] {
  return words(args, "arguments").map((word) => word.replaceAll("{n}", `${ranks}`));
}

/** The text of each source and header, by name. */
export function codeOf({ files }: Project): Record<string, string> {
  const code = files
    .filter((file) => "text" in file)
    .filter(({ name }) => roleOf(name) !== "input");
  return Object.fromEntries(code.map(({ name, text }) => [name, text]));
}

/** All but the seed and the machine. */
export function jobOptions(project: Project): JobOptions {
  const { files, ranks, stdin, check, record } = project;
  const inputs = files.filter(({ name }) => roleOf(name) === "input");
  return {
    ranks,
    args: argumentsOf(project),
    stdin,
    check,
    trace: record,
    sources: codeOf(project),
    files: new Map(inputs.map((file) => [file.name, bytesOf(file)])),
  };
}

/** What repeats a run in a shell, in a folder with the program's files or with its `component`. */
export function replayCommand(
  project: Project,
  { seed, bufferSends }: Pick<Failure, "seed" | "bufferSends">,
  component?: string,
): string {
  const { files, title, ranks, check, stdin } = project;
  const asPath = (name: string) => name.replace(/^[-@]/, "./$&");
  const sources = files.filter(isSource).map(({ name }) => asPath(name));
  const flags = component || !project.flags.trim() ? [] : flagsOf(project);
  const built = asPath(`${stemOf(sources[0] ?? title)}.wasm`);
  const library = sources.some((name) => roleOf(name) === "C++") ? ["-lstdc++"] : [];
  const compile = ["wasmpi", "cc", "-O2", ...sources, ...flags, ...library, "-o", built];
  const args = argumentsOf(project);
  // The command would compile a first argument that is named like a source.
  const first = { name: args[0] ?? "" };
  const isAmbiguous = !component && flags.length === 0 && (isSource(first) || needsCommand(first));
  const run = [
    ...["wasmpi", "run", "-n", `${ranks}`, ...(check ? ["--check"] : []), "--seed", `${seed}`],
    ...(bufferSends ? ["--buffer-sends"] : []),
    ...(component ? [asPath(component)] : flags.length > 0 ? [built] : sources),
    ...(isAmbiguous ? ["--"] : []),
    ...args,
  ];
  return [
    flags.length > 0 ? `${join(compile)} && ` : "",
    stdin ? `printf %b ${quote(stdin.replaceAll("\\", "\\\\").replaceAll("\n", "\\n"))} | ` : "",
    join(run),
  ].join("");
}
