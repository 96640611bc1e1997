// A trace names files and lines, but does not hold them. A file of that name is its source only if
// every call of the trace is on the line that the trace gives.
import type { TextFile } from "../project/files";
import { linesOf } from "../project/lines";
import type { Trace } from "./trace";

/** The names of the calls on each line of each file. */
type Outline = Map<string, Map<number, Set<string>>>;

const outlines = new WeakMap<Trace, Outline>();

/** The files that fit, by their paths in the trace. */
export function sourcesOf(trace: Trace, files: readonly TextFile[]): [string, TextFile][] {
  // A call in a macro is on the line that uses the macro.
  const macros = files
    .flatMap(({ text }) => text.match(/#\s*define(?:.*\\\r?\n)*.*/g) ?? [])
    .join();
  const baseName = (path: string) => path.split("/").at(-1);
  return [...outlineOf(trace)].flatMap(([path, calls]) => {
    const fits = ({ name, text }: TextFile) => {
      if (baseName(name) !== baseName(path)) return false;
      const lines = linesOf(text);
      return [...calls].every(([line, names]) =>
        [...names].every((call) => mentions(lines[line - 1] ?? "", call) || mentions(macros, call)),
      );
    };
    const file = files.find(fits);
    return file ? [[path, file]] : [];
  });
}

/** Also as `PMPI_Send`, but `MPI_Sendrecv` is no `MPI_Send`. */
function mentions(text: string, call: string): boolean {
  return text.split(call).some((after, index) => index > 0 && !/^\w/.test(after));
}

function outlineOf(trace: Trace): Outline {
  let outline = outlines.get(trace);
  if (outline) return outline;
  outlines.set(trace, (outline = new Map() as Outline));
  for (const { file, line, name } of trace.calls) {
    if (!file || !line) continue;
    const lines = outline.get(file) ?? new Map<number, Set<string>>();
    outline.set(file, lines.set(line, (lines.get(line) ?? new Set<string>()).add(name)));
  }
  return outline;
}
