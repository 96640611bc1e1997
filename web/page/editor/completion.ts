// Completion and hover help for MPI's names, from the table that also generates mpi.h.
import {
  snippetCompletion,
  type Completion,
  type CompletionSource,
} from "@codemirror/autocomplete";
import { cppLanguage } from "@codemirror/lang-cpp";
import { syntaxTree } from "@codemirror/language";
import { hoverTooltip } from "@codemirror/view";
import namesUrl from "../../generated/completions.json?url";

interface Name {
  name: string;
  kind: "function" | "constant" | "type";
  detail: string;
  summary: string;
  parameters: string[];
}

/** Offered first, since the alphabet would bury them under rare calls. */
const EVERYDAY =
  /^MPI_(I?[sS]end|I?[rR]ecv|Bcast|Reduce|Allreduce|Barrier|Wait|Comm_(rank|size)|COMM_WORLD|INT|DOUBLE)$/;

let loading: Promise<Name[]> | undefined;

function names(): Promise<Name[]> {
  return (loading ??= fetch(namesUrl).then((response) => response.json() as Promise<Name[]>));
}

function describe({ detail, summary }: Name): HTMLElement {
  const box = Object.assign(document.createElement("div"), { className: "signature" });
  box.append(Object.assign(document.createElement("code"), { textContent: detail }));
  if (summary) box.append(Object.assign(document.createElement("p"), { textContent: summary }));
  return box;
}

function toCompletion(entry: Name): Completion {
  const { name, kind, parameters } = entry;
  const completion = {
    label: name,
    type: kind,
    boost: EVERYDAY.test(name) ? 1 : 0,
    info: () => describe(entry),
  };
  if (kind !== "function") return completion;
  return snippetCompletion(
    `${name}(${parameters.map((each) => `\${${each}}`).join(", ")})`,
    completion,
  );
}

const complete: CompletionSource = async (context) => {
  const word = context.matchBefore(/\w*/);
  const inText = /Comment|String/.test(
    syntaxTree(context.state).resolveInner(context.pos, -1).name,
  );
  if (!word || inText || !(context.explicit || /^mpi/i.test(word.text))) return null;
  return { from: word.from, options: (await names()).map(toCompletion), validFor: /^\w*$/ };
};

const hover = hoverTooltip(async ({ state }, position) => {
  const word = state.wordAt(position);
  if (!word) return null;
  const text = state.sliceDoc(word.from, word.to);
  const entry = text.startsWith("MPI_")
    ? (await names()).find(({ name }) => name === text)
    : undefined;
  return entry
    ? { pos: word.from, end: word.to, above: true, create: () => ({ dom: describe(entry) }) }
    : null;
});

export const mpiHelp = [cppLanguage.data.of({ autocomplete: complete }), hover];
