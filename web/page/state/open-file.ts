// Files that the user drops on the page or picks: a source, a component or a trace.
import { load } from "../../host";
import { messageOf } from "../../host/error";
import { inMebibytes, MAX_COMPONENT_BYTES } from "../../host/limits";
import { count } from "../format";
import { parseTrace } from "../trace/trace";
import { notice, showError } from "./notice";
import { clearResults, status, tab, trace } from "./results";
import { stop } from "./runner";
import { SETTINGS_LIMIT } from "./settings";
import { change, generation, opened, settings, show } from "./workspace";

const KINDS = [
  { extensions: [".c", ".cpp", ".cc", ".cxx"], limit: SETTINGS_LIMIT / 2, open: openSource },
  { extensions: [".wasm"], limit: MAX_COMPONENT_BYTES, open: openComponent },
  { extensions: [".json"], limit: 256 << 20, open: openTrace },
];

export const EXTENSIONS = KINDS.flatMap(({ extensions }) => extensions);

export async function openFile(file: File): Promise<void> {
  try {
    const kind = KINDS.find(({ extensions }) =>
      extensions.some((extension) => file.name.endsWith(extension)),
    );
    if (!kind) throw new Error(`its name must end in one of ${EXTENSIONS.join(" ")}`);
    if (file.size > kind.limit)
      throw new Error(`it is larger than the limit of ${inMebibytes(kind.limit)}`);
    await kind.open(file);
    notice.value = undefined;
  } catch (error) {
    showError(`Could not open ${file.name}: ${messageOf(error)}`);
  }
}

async function openSource(file: File): Promise<void> {
  const source = await file.text();
  show({ ...settings.value, name: file.name, source });
  change({ source });
}

async function openComponent(file: File): Promise<void> {
  opened.value = { name: file.name, program: await load(await file.arrayBuffer()) };
  generation.value++;
}

async function openTrace(file: File): Promise<void> {
  const loaded = parseTrace(await file.text());
  stop();
  clearResults();
  trace.value = loaded;
  tab.value = "Timeline";
  status.value = {
    tone: "idle",
    text: `${file.name}: ${count(loaded.ranks, "rank")}, ${count(loaded.calls.length, "call")}`,
  };
}
