// A share link's fragment: `#v1=`, then the settings as JSON, in zlib's format, in URL-safe base 64.
// zlib's checksum is what tells a damaged link from a whole one.
import { inMebibytes } from "../../host/limits";
import { parseSettings, SETTINGS_LIMIT, type Settings } from "./settings";

const VERSION = 1;

class TooLarge extends Error {
  constructor() {
    super(`A link holds at most ${inMebibytes(SETTINGS_LIMIT)} of source and input.`);
  }
}

export async function toFragment(settings: Settings): Promise<string> {
  const json = new Blob([JSON.stringify(settings)]);
  if (json.size > SETTINGS_LIMIT) throw new TooLarge();
  const packed = json.stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export async function fromFragment(fragment: string): Promise<Settings> {
  // A later version need keep nothing of this form but its start.
  const [, version, payload = ""] = /^#v([1-9]\d*)(?:=(.*))?/.exec(fragment) ?? [];
  if (Number(version) > VERSION) {
    throw new Error(`This link was made by a newer playground (link version ${Number(version)}).`);
  }
  try {
    const text = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const packed = new Blob([Uint8Array.from(text, (letter) => letter.charCodeAt(0))]).stream();
    return parseSettings(await limitedText(packed.pipeThrough(new DecompressionStream("deflate"))));
  } catch (cause) {
    if (cause instanceof TooLarge) throw cause;
    throw new Error("This link is damaged, perhaps cut short when it was copied.", { cause });
  }
}

/** Stops at the limit, since a short link can inflate to any size. */
async function limitedText(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  const reader = stream.getReader();
  const chunks = [];
  let total = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    total += next.value.length;
    if (total > SETTINGS_LIMIT) throw new TooLarge();
    chunks.push(next.value);
  }
  return new Blob(chunks).text();
}
