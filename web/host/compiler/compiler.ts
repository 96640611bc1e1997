import { loadEngine } from "../engine";
import { HostError } from "../error";
import { isPlainPath } from "../paths";
import { Remote } from "../remote";
import type { Compilation, CompileOptions, CompileRequest, DownloadProgress } from "./types";

/** clang in a worker, with the flags and the library of `wasmpi cc`. It is downloaded on first use. */
export class Compiler {
  readonly #folder: string;
  readonly #worker = new Remote<CompileRequest, DownloadProgress, Compilation>(
    () => new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }),
  );

  /** `folder` is the address of the `compiler/` folder that `wasmpi playground --export` writes. */
  constructor(folder: URL | string) {
    this.#folder = new URL(String(folder).replace(/\/?$/, "/"), location.href).href;
  }

  /** Compiles and links the C and C++ files among `sources`, which go by their paths and may be headers too. */
  async compile(
    sources: CompileRequest["sources"],
    { flags = [], onDownload, signal }: CompileOptions = {},
  ): Promise<Compilation> {
    const path = Object.keys(sources).find((name) => !isPlainPath(name));
    if (path !== undefined)
      throw new HostError("bad-options", `A source needs a plain name, unlike ${path}.`);
    const request = { engine: await loadEngine(), folder: this.#folder, sources, flags };
    return this.#worker.call(request, { onEvent: onDownload, signal });
  }
}
