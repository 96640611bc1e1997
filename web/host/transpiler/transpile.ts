// Browsers run core modules only, so jco takes a component apart and writes the glue between its parts.
import {
  callBindgen,
  generate,
  type GenerateOptions,
} from "@bytecodealliance/jco-transpile/component";
import startEngine, {
  componentIn,
  isSanitized,
  makeVariant,
  mayFuse,
} from "../../generated/engine";
import { HostError, messageOf } from "../error";

/** See `Variant` in host/scaling. */
export type Variant = "plain" | "seeded" | "counted" | "sampled";

export interface TranspileRequest {
  engine: WebAssembly.Module;
  /** A component, or an executable. */
  file: Uint8Array;
  variant: Variant;
}

export interface Transpiled {
  /** That which was taken apart, and in which the engine looks up lines. */
  component: Uint8Array<ArrayBuffer>;
  isSanitized: boolean;
  /** A seed needs a variant of it. */
  mayFuse: boolean;
  /** An ES module that exports `instantiate`. */
  glue: string;
  /** The core modules, by the names under which the glue asks for them. */
  modules: Map<string, Uint8Array<ArrayBuffer>>;
  /** The interfaces that the component imports, without versions. */
  imports: string[];
}

const OPTIONS: GenerateOptions = {
  name: "program",
  instantiation: { tag: "async" },
  // Lets the hot imports bypass the glue, which is a hundred times slower than they are.
  importBindings: { tag: "hybrid" },
  asyncMode: {
    tag: "jspi",
    val: {
      imports: [
        "wasmpi:mpi/transport#wait",
        "wasmpi:linux/kernel#wait",
        "wasi:io/poll#poll",
        "wasi:io/poll#[method]pollable.block",
      ],
      exports: ["wasi:cli/run#run"],
    },
  },
  // Keeps the core modules as they are, so that offsets in a stack trace fit their line tables.
  multiMemory: true,
  bindgenEnableWasmExnref: true,
  base64Cutoff: 0,
  noTypescript: true,
  noNodejsCompat: true,
};

const MAGIC = "\0asm";
const CORE_MODULE_HEADER = `${MAGIC}\x01\0\0\0`;

function refuse(reason: string): HostError {
  return new HostError("bad-program", `The file is not a wasmpi component: ${reason}.`);
}

function variantOf(file: Uint8Array, variant: Variant): Uint8Array<ArrayBuffer> {
  try {
    const component = componentIn(file);
    const made = variant === "plain" ? component : makeVariant(component, variant);
    return made as Uint8Array<ArrayBuffer>;
  } catch (error) {
    throw new HostError("bad-program", `This program cannot run here: ${messageOf(error)}.`);
  }
}

export async function transpile({ engine, file, variant }: TranspileRequest): Promise<Transpiled> {
  await startEngine({ module_or_path: engine });
  const component = variantOf(file, variant);
  const header = String.fromCharCode(...component.subarray(0, CORE_MODULE_HEADER.length));
  if (!header.startsWith(MAGIC)) throw refuse("it is not WebAssembly");
  if (header === CORE_MODULE_HEADER) throw refuse("it is a core module. Build it with wasmpi cc");

  const { files, imports, exports } = await callBindgen(() => {
    try {
      return generate(component, OPTIONS);
    } catch (error) {
      throw refuse(`it is damaged (${messageOf(error).replace(/\s+/g, " ")})`);
    }
  });
  if (!exports.some(([name]) => name.startsWith("wasi:cli/run")))
    throw refuse("it does not export wasi:cli/run");

  const modules = new Map(files as [string, Uint8Array<ArrayBuffer>][]);
  const glue = new TextDecoder().decode(modules.get("program.js"));
  modules.delete("program.js");
  return {
    component,
    isSanitized: isSanitized(component),
    mayFuse: mayFuse(component),
    glue,
    modules,
    imports,
  };
}
