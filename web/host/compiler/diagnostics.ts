import type { Diagnostic } from "./types";

const MESSAGE = /^(?:\.\/)?(.+?):(\d+):\d+: (?:fatal )?(error|warning|note): (.*)$/gm;

export function parseDiagnostics(log: string): Diagnostic[] {
  return Array.from(log.matchAll(MESSAGE), ([, file = "", line, severity, message = ""]) => ({
    file,
    line: Number(line),
    severity: severity as Diagnostic["severity"],
    message,
  }));
}
