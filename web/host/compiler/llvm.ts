// LLVM's tools and wasmpi's SDK, loaded from the folder that `wasmpi playground --export` writes.
import { fetchOk } from "../fetch";
import { download, dropOldVersions } from "./download";
import type { DownloadProgress } from "./types";

export interface Tree {
  [name: string]: Tree | string | Uint8Array;
}

/** The part of `@yowasp/clang` that is used here. */
interface Package {
  Exit: new () => Error;
  runLLVM: (
    args: string[] | null,
    files: Tree,
    options: {
      stdout?: (bytes: Uint8Array | null) => void;
      stderr?: (bytes: Uint8Array | null) => void;
      decodeASCII?: boolean;
      fetchProgress?: (status: { doneLength: number; totalLength: number }) => void;
    },
  ) => Promise<Tree>;
}

/** `compiler/manifest.json`. */
interface Manifest {
  /** The folder of the npm package's files. */
  clang: string;
  /** The folder of `sdkFiles`, and of the adapter. */
  sdk: string;
  sdkFiles: string[];
  /** `host/toolchain/flags.json`. */
  flags: { compile: string[]; link: string[]; libraries: string[] };
}

const SDK_MOUNT = "wasmpi";

/** A tool exited with a failure, and has said why. */
export class ToolFailed extends Error {}

export class Llvm {
  private constructor(
    private readonly tools: Package,
    private readonly sdk: Tree,
    readonly flags: Manifest["flags"],
    readonly adapter: Uint8Array,
  ) {}

  static async load(
    folder: string,
    onProgress: (progress: DownloadProgress) => void,
  ): Promise<Llvm> {
    onProgress({ done: 0, total: 1 });
    const manifest = (await (
      await fetchOk(`${folder}manifest.json`, { cache: "no-cache" })
    ).json()) as Manifest;
    const [clangFolder, sdkFolder] = [
      new URL(manifest.clang, folder),
      new URL(manifest.sdk, folder),
    ];
    await dropOldVersions(folder, [clangFolder, sdkFolder]);
    const read = async (path: string) =>
      new Response(await download(new URL(path, sdkFolder))).bytes();

    const sdk: Tree = {};
    const [tools, adapter] = await Promise.all([
      loadPackage(clangFolder, onProgress),
      read("adapter.wasm"),
      Promise.all(manifest.sdkFiles.map(async (path) => plant(sdk, path, await read(path)))),
    ]);
    const mounted = (flags: string[]) =>
      flags.map((flag) => flag.replace("{sdk}", `/${SDK_MOUNT}`));
    const { compile, link, libraries } = manifest.flags;
    return new Llvm(
      tools,
      sdk,
      { compile: mounted(compile), link, libraries: mounted(libraries) },
      adapter,
    );
  }

  /** Runs one tool in a root folder that holds `files`, and returns what it holds afterwards. */
  async run(command: string[], files: Tree, say: (text: string) => void): Promise<Tree> {
    const decoder = new TextDecoder();
    const write = (bytes: Uint8Array | null) =>
      say(decoder.decode(bytes ?? undefined, { stream: true }));
    try {
      return await this.tools.runLLVM(
        command,
        { ...files, [SDK_MOUNT]: this.sdk },
        { stdout: write, stderr: write, decodeASCII: false },
      );
    } catch (error) {
      throw error instanceof this.tools.Exit ? new ToolFailed() : error;
    }
  }
}

async function loadPackage(
  folder: URL,
  onProgress: (progress: DownloadProgress) => void,
): Promise<Package> {
  // The package fetches its own files, and knows nothing of their compression or of the cache.
  const platformFetch = fetch;
  globalThis.fetch = async (url, init) => {
    if (!(url instanceof URL && url.href.startsWith(folder.href))) return platformFetch(url, init);
    return new Response(await download(url), { headers: { "content-type": "application/wasm" } });
  };
  const tools = (await import(/* @vite-ignore */ new URL("bundle.js", folder).href)) as Package;

  let percent = 0;
  await tools.runLLVM(
    null,
    {},
    {
      fetchProgress({ doneLength: done, totalLength: total }) {
        if (done < (total * percent) / 100) return;
        percent = Math.floor((100 * done) / total) + 1;
        onProgress({ done, total });
      },
    },
  );
  onProgress({ done: 1, total: 1 });
  return tools;
}

function plant(tree: Tree, path: string, contents: Uint8Array): void {
  const [name = "", ...rest] = path.split("/");
  if (rest.length === 0) tree[name] = contents;
  else plant((tree[name] ??= {}) as Tree, rest.join("/"), contents);
}
