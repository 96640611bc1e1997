// Compiler messages and reports, shown on their lines.
import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";

export interface Mark {
  severity: "error" | "warning" | "info";
  message: string;
  /** From 1. */
  line: number;
}

/** A line's text without its indentation. */
export function rangeOfLine(text: Text, number: number): { from: number; to: number } {
  const line = text.line(Math.min(Math.max(number, 1), text.lines));
  return { from: line.to - line.text.trimStart().length, to: line.to };
}

export function toDiagnostics(text: Text, marks: readonly Mark[]): Diagnostic[] {
  return marks.map(({ severity, message, line }) => ({
    ...rangeOfLine(text, line),
    severity,
    message,
  }));
}
