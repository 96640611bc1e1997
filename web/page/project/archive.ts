// A program as a zip: its files as they are, and its title and settings in one more.
import { strToU8, unzipSync, zipSync } from "fflate";
import { bytesOf } from "./files";
import { settingsIn, VERSION } from "./json";
import { checkSize, type Project } from "./project";

const MANIFEST = ".wasmpi.json";
const FORMAT = "wasmpi-program";

/** Folders, and what file managers and tools hide in them. */
const CLUTTER = /\/$|(^|\/)(__MACOSX|\.git|\.vscode|\.DS_Store|Thumbs\.db)(\/|$)/;

export interface Archive {
  files: [name: string, bytes: Uint8Array][];
  /** Absent from a zip that was made elsewhere. */
  about?: Omit<Project, "files">;
}

export function toArchive({ files, ...about }: Project): Uint8Array<ArrayBuffer> {
  if (files.some(({ name }) => name === MANIFEST))
    throw new Error(`Rename ${MANIFEST}: a zip keeps the program's settings under that name.`);
  const manifest = { format: FORMAT, version: VERSION, ...about };
  return zipSync({
    ...Object.fromEntries(files.map((file) => [file.name, bytesOf(file)])),
    [MANIFEST]: strToU8(`${JSON.stringify(manifest, null, 2)}\n`),
  });
}

export function fromArchive(zip: Uint8Array): Archive {
  const entries = withoutCommonFolder(unzip(zip));
  const manifest = entries.find(([name]) => name === MANIFEST);
  const files = entries.filter((entry) => entry !== manifest);
  return { files, about: manifest && readManifest(manifest[1]) };
}

function unzip(zip: Uint8Array): Archive["files"] {
  let [files, bytes] = [0, 0];
  try {
    const isOurs = isAsWritten(zip);
    const nameOf = (name: string) => (isOurs ? name : plain(name));
    const entries = unzipSync(zip, {
      filter({ name, size, originalSize }) {
        if (!isOurs && CLUTTER.test(plain(name))) return false;
        if (!name.endsWith(MANIFEST)) files++;
        checkSize(files, (bytes += Math.max(size, originalSize)));
        return true;
      },
    });
    return Object.entries(entries).map(([name, contents]) => [nameOf(name), contents]);
  } catch (cause) {
    checkSize(files, bytes);
    throw new Error("it is no zip, or is damaged or locked with a password", { cause });
  }
}

/** Whether it is as `toArchive` left it, so that every file and name is the user's. */
function isAsWritten(zip: Uint8Array): boolean {
  const names: string[] = [];
  unzipSync(zip, { filter: ({ name }) => !names.push(name) });
  return names.at(-1) === MANIFEST && !names.some((name) => name.endsWith("/"));
}

/** Some of Windows's tools write backslashes. */
function plain(name: string): string {
  return name.replaceAll("\\", "/");
}

function withoutCommonFolder(files: Archive["files"]): Archive["files"] {
  const folder = /^[^/]*\//.exec(files[0]?.[0] ?? "")?.[0];
  if (!folder || !files.every(([name]) => name.startsWith(folder))) return files;
  return withoutCommonFolder(files.map(([name, bytes]) => [name.slice(folder.length), bytes]));
}

function readManifest(bytes: Uint8Array): Archive["about"] {
  let fields;
  try {
    fields = JSON.parse(new TextDecoder().decode(bytes)) as Record<string, unknown>;
    const { format, version, title } = fields;
    if (format === FORMAT && version === VERSION && typeof title === "string")
      return { title, ...settingsIn(fields) };
  } catch {
    // It is damaged, as below.
  }
  const version = fields?.version;
  throw new Error(
    typeof version === "number" && version > VERSION
      ? `it has version ${version}, from a newer playground`
      : `its ${MANIFEST} is damaged`,
  );
}
