// What survives a reload. A browser may refuse storage, and the page then works without it.
import { parseSettings, type Settings } from "./settings";

/** `shown` is what was last on the page; `draft` is the last program that the user edited. */
type Slot = "shown" | "draft";

const PREFIX = "wasmpi.v1.";

export function read(key: string): string | undefined {
  try {
    return localStorage.getItem(PREFIX + key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether the browser kept it. */
export function write(key: string, value: string): boolean {
  try {
    localStorage.setItem(PREFIX + key, value);
    return true;
  } catch {
    return false;
  }
}

export function readSettings(slot: Slot): Settings | undefined {
  try {
    return parseSettings(read(slot) ?? "");
  } catch {
    return undefined;
  }
}

export function writeSettings(slot: Slot, settings: Settings): boolean {
  return write(slot, JSON.stringify(settings));
}
