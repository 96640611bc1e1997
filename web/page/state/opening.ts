// Files that the user drops on the page or picks: a program, a part of one, a component or a trace.
import { load } from "../../host";
import { messageOf } from "../../host/error";
import { inMebibytes, MAX_COMPONENT_BYTES } from "../../host/limits";
import { fromArchive, type Archive } from "../project/archive";
import { fileFrom, isSource, needsCommand, stemOf, withKnownExtension } from "../project/files";
import { checkFiles, checkSize, DEFAULT_SETTINGS, MAX_PROJECT_BYTES } from "../project/project";
import { parseTrace } from "../trace/trace";
import { addFiles, addProgram } from "./editing";
import { notice, showError } from "./notice";
import { showOpenedTrace } from "./results";
import { abandon } from "./activity";
import { opened, project } from "./workspace";

/** What a file is that comes alone. */
const COMPONENT = { name: /\.wasm$/i, limit: MAX_COMPONENT_BYTES, open: openComponent };
const KINDS = [
  COMPONENT,
  { name: /\.zip$/i, limit: 2 * MAX_PROJECT_BYTES, open: openArchive },
  { name: /\.json$/i, limit: 256 << 20, open: openTrace },
];

/** What a build has linked may have any name, and may begin with a script that starts it. */
async function kindOf(file: File) {
  const start = await file.slice(0, 1 << 14).text();
  const isLinked = /^(#![^\0]*)?\0asm/.test(start);
  return isLinked ? COMPONENT : KINDS.find(({ name }) => name.test(file.name));
}

/** Sources make a new program. Headers and input files without any go into the present one. */
export function openFiles(files: File[]): Promise<void> {
  return attempt(files, async () => {
    const [first] = files;
    const kind = first && files.length === 1 && (await kindOf(first));
    if (first && kind) {
      if (first.size > kind.limit)
        throw new Error(`it is larger than the limit of ${inMebibytes(kind.limit)}`);
      return kind.open(first);
    }
    if (files.some(needsCommand))
      throw new Error("the page compiles only C and C++. Build it with wasmpi, and open the .wasm");
    const archive = await gather(files);
    const hasSource = files.some(({ name }) => isSource({ name: withKnownExtension(name) }));
    return hasSource ? openProgram(archive) : addToProgram(archive);
  });
}

export function addToCurrent(files: File[]): Promise<void> {
  return attempt(files, async () => addToProgram(await gather(files)));
}

async function attempt(files: File[], open: () => Promise<void>): Promise<void> {
  if (files.length === 0) return;
  notice.value = undefined;
  try {
    await open();
  } catch (error) {
    const names = files.length === 1 ? files[0]?.name : `${files.length} files`;
    showError(`Could not open ${names}: ${messageOf(error)}`);
  }
}

async function gather(files: File[]): Promise<Archive> {
  checkSize(
    files.length,
    files.reduce((bytes, { size }) => bytes + size, 0),
  );
  const read = async (file: File): Promise<[string, Uint8Array]> => [
    file.name,
    new Uint8Array(await file.arrayBuffer()),
  ];
  return { files: await Promise.all(files.map(read)) };
}

function openProgram(archive: Archive, title?: string): void {
  const { files, remarks } = decode(archive);
  const main = files.find(isSource);
  if (!main && !archive.about) throw new Error("it holds no C or C++ source");
  checkFiles(files);
  // The other settings belong to the program that was open.
  const { ranks, check, record } = project.value;
  addProgram({
    ...DEFAULT_SETTINGS,
    ranks,
    check,
    record,
    title: title ?? stemOf(main?.name ?? ""),
    ...archive.about,
    files: main && !archive.about ? [main, ...files.filter((file) => file !== main)] : files,
  });
  remark(remarks);
}

function addToProgram(archive: Archive): void {
  const { files, remarks } = decode(archive);
  addFiles(files);
  remark(remarks);
}

function decode(archive: Archive) {
  const decoded = archive.files.map(([name, bytes]) => fileFrom(withKnownExtension(name), bytes));
  const remarks = decoded.flatMap(({ file: { name }, guessed }) => [
    ...(guessed ? [`${name} is not UTF-8, and was read as Latin-1: check its letters.`] : []),
    ...(name.endsWith(".C") ? [`${name} is C++, as a capital .C is to mpicc.`] : []),
  ]);
  return { files: decoded.map(({ file }) => file), remarks };
}

/** Adds to what the banner says. */
function remark(remarks: string[]): void {
  if (remarks.length === 0) return;
  const text = [notice.value?.text ?? [], remarks.slice(0, 4)].flat().join(" ");
  notice.value = { tone: "info", ...notice.value, text };
}

async function openArchive(file: File): Promise<void> {
  openProgram(fromArchive(new Uint8Array(await file.arrayBuffer())), stemOf(file.name));
}

async function openComponent(file: File): Promise<void> {
  opened.value = { name: file.name, program: await load(await file.arrayBuffer()) };
}

async function openTrace(file: File): Promise<void> {
  const trace = parseTrace(await file.text());
  abandon();
  showOpenedTrace(file.name, trace);
}
