// The working directory that all ranks share: the shim's in-memory file system, with a limit.
import {
  createFilesystem,
  InMemoryFilesystemAdapter,
  type BrowserFilesystemDescriptor as Descriptor,
  type FileData,
} from "@bytecodealliance/preview2-shim/filesystem";
import { outputStreamCreate, type OutputStreamHandler } from "@bytecodealliance/preview2-shim/io";
import { HostError } from "../error";
import { inMebibytes, MAX_FILE_BYTES } from "../limits";
import type { JobOptions } from "../types";
import { LimitReached } from "./limit-reached";

/** What a file or a folder counts for apart from its contents, so that empty ones are limited too. */
const ENTRY_BYTES = 4096;

export class WorkingDirectory {
  readonly #root: FileData = { dir: {} };
  /** At least the size of all files. It is measured again only when it passes the limit. */
  #bound = 0;

  constructor(files: JobOptions["files"] = {}) {
    for (const [path, source] of files instanceof Map ? files : Object.entries(files)) {
      this.#add(path, source);
    }
  }

  /** One rank's `wasi:filesystem`. */
  open(): ReturnType<typeof createFilesystem> {
    const adapter = {
      getRoot: (root: FileData) => this.#limited(new InMemoryFilesystemAdapter().getRoot(root)),
    };
    return createFilesystem({ adapter, preopens: { "/": this.#root } });
  }

  files(): Map<string, Uint8Array<ArrayBuffer>> {
    const files = [...walk(this.#root, "")].filter(
      ([, { source }]) => source instanceof Uint8Array,
    );
    return new Map(files.map(([path, { source }]) => [path, (source as Uint8Array).slice()]));
  }

  #add(path: string, source: Uint8Array): void {
    const refusal = (fault: string) => new HostError("bad-options", `The file ${path} ${fault}.`);
    if (!(source instanceof Uint8Array)) throw refusal("must be a Uint8Array");
    const names = path.split("/");
    let entry = this.#root;
    for (const [index, name] of names.entries()) {
      if (/^\.{0,2}$/.test(name) || !entry.dir) throw refusal("needs a plain path, such as in/a");
      const isFile = index === names.length - 1;
      if (!Object.hasOwn(entry.dir, name)) entry.dir[name] = isFile ? { source } : { dir: {} };
      else if (isFile) throw refusal("is a folder too");
      entry = entry.dir[name] as FileData;
    }
    this.#bound += names.length * ENTRY_BYTES + source.length;
  }

  #grow(bytes: number): void {
    this.#bound += Math.max(0, bytes);
    if (this.#bound <= MAX_FILE_BYTES) return;
    this.#bound = [...walk(this.#root, "")].reduce(
      (sum, [, { source }]) => sum + ENTRY_BYTES + (source?.length ?? 0),
      bytes,
    );
    if (this.#bound > MAX_FILE_BYTES)
      throw new LimitReached(
        `the program's files grew past the limit of ${inMebibytes(MAX_FILE_BYTES)}`,
      );
  }

  /** Makes a descriptor count what is written through it. */
  #limited(file: Descriptor): Descriptor {
    const growTo = (end: bigint) => this.#grow(Number(end - file.stat().size));
    const openAt = file.openAt.bind(file);
    const setSize = file.setSize.bind(file);
    const writeViaStream = file.writeViaStream.bind(file);
    const createDirectoryAt = file.createDirectoryAt.bind(file);

    file.openAt = (pathFlags, path, openFlags, flags) => {
      if (openFlags.create) this.#grow(ENTRY_BYTES);
      return this.#limited(openAt(pathFlags, path, openFlags, flags));
    };
    file.createDirectoryAt = (path) => {
      this.#grow(ENTRY_BYTES);
      createDirectoryAt(path);
    };
    file.setSize = (size) => {
      growTo(size);
      setSize(size);
    };
    file.writeViaStream = (offset) => {
      const { handler } = writeViaStream(offset) as unknown as { handler: OutputStreamHandler };
      let end = offset;
      return outputStreamCreate({
        write(bytes) {
          growTo((end += BigInt(bytes.length)));
          handler.write(bytes);
        },
      });
    };
    // The shim's own copies the whole file for each write.
    file.write = (bytes, offset) => {
      (file.writeViaStream(offset) as ReturnType<typeof outputStreamCreate>).handler.write(bytes);
      return BigInt(bytes.length);
    };
    return file;
  }
}

function* walk({ dir = {} }: FileData, prefix: string): Generator<[string, FileData]> {
  for (const [name, entry] of Object.entries(dir)) {
    yield [prefix + name, entry];
    yield* walk(entry, `${prefix}${name}/`);
  }
}
