// What the last compile and run gave.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Compilation, Report, RunResult } from "../../host";
import type { Mark } from "../editor/marks";
import type { Trace } from "../trace/trace";
import { OutputLog } from "./output-log";
import { generation, opened, settings } from "./workspace";

export interface Status {
  tone: "idle" | "busy" | "good" | "bad";
  text: string;
  /** From 0 to 1. */
  progress?: number;
}

export const TABS = ["Output", "Timeline", "Registry", "Traffic", "Files"] as const;

const READY: Status = { tone: "idle", text: "Ready" };

export const tab = signal<(typeof TABS)[number]>("Output");
export const status = signal(READY);
export const output = signal(new OutputLog());
export const compilation = signal<Compilation | undefined>();
export const reports = signal<Report[]>([]);
export const result = signal<RunResult | undefined>();
export const trace = signal<Trace | undefined>();

export function clearResults(): void {
  batch(() => {
    status.value = READY;
    output.value = new OutputLog();
    reports.value = [];
    compilation.value = result.value = trace.value = undefined;
  });
}

effect(() => {
  if (generation.value > 0) untracked(clearResults);
});

/** Whether a file that a message names is the one in the editor. */
export function isInEditor(file: string | undefined): boolean {
  return !opened.peek() && file?.split("/").at(-1) === settings.peek().name;
}

export const marks = computed<Mark[]>(() => [
  ...(compilation.value?.diagnostics ?? [])
    .filter(({ file }) => isInEditor(file))
    .map(({ severity, message, line }): Mark => ({
      severity: severity === "note" ? "info" : severity,
      message,
      line,
    })),
  ...reports.value.flatMap(({ severity, message, labels }) =>
    labels.flatMap(({ primary, text, location }): Mark[] => {
      if (!location || !isInEditor(location.file)) return [];
      const { line } = location;
      return [
        primary
          ? { severity, line, message: `${message}\n${text}`.trim() }
          : { severity: "info", line, message: text },
      ];
    }),
  ),
]);
