// What the user has typed: the part of the page that drafts and links hold.

export interface Settings {
  /** The source file's name, whose extension chooses the language. */
  name: string;
  source: string;
  ranks: number;
  /** The program's arguments, quoted as in a shell. */
  args: string;
  stdin: string;
  /** A decimal number, or empty for a run without a seed. */
  seed: string;
  check: boolean;
  record: boolean;
}

/** The most bytes that settings may take as JSON, in a link. */
export const SETTINGS_LIMIT = 2 << 20;

export const DEFAULT_SETTINGS: Settings = {
  name: "main.c",
  source: "",
  ranks: 4,
  args: "",
  stdin: "",
  seed: "",
  check: true,
  record: true,
};

/** Reads stored settings. Fields may be added later, so it fills in missing ones and drops unknown ones. */
export function parseSettings(json: string): Settings {
  const stored = JSON.parse(json) as Record<string, unknown>;
  if (typeof stored.source !== "string") throw new TypeError("there is no source");
  const fields = Object.entries(DEFAULT_SETTINGS).map(([field, fallback]: [string, unknown]) => {
    const value = stored[field] ?? fallback;
    if (typeof value !== typeof fallback) throw new TypeError(`${field} has the wrong type`);
    return [field, value];
  });
  return Object.fromEntries(fields) as Settings;
}
