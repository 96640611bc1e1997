import { join } from "shlex";
import list from "../../../examples/examples.json";
import { DEFAULT_SETTINGS, type Settings } from "./settings";

const sources = import.meta.glob<string>("../../../examples/*.{c,cpp}", {
  query: "?raw",
  import: "default",
  eager: true,
});

export const EXAMPLES = list.map(({ file, title, ranks, args = [], stdin = "" }) => {
  const source = sources[`../../../examples/${file}`] ?? "";
  return {
    title,
    settings: { ...DEFAULT_SETTINGS, name: file, source, ranks, args: join(args), stdin },
  };
});

/** The example that these settings hold unedited, if any. */
export function exampleIn({ name, source }: Settings) {
  return EXAMPLES.find(({ settings }) => settings.name === name && settings.source === source);
}
