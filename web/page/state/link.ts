// A share link's fragment: `#v1=`, then the settings as JSON, in zlib's format, in URL-safe base 64.
// zlib's checksum is what tells a damaged link from a whole one.
import { parseSettings, SETTINGS_LIMIT, type Settings } from "./settings";

const VERSION = 1;

export async function toFragment(settings: Settings): Promise<string> {
  const packed = new Blob([JSON.stringify(settings)])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export async function fromFragment(fragment: string): Promise<Settings> {
  const [, version, payload = ""] = /^#v(\d+)=(.*)$/.exec(fragment) ?? [];
  if (Number(version) > VERSION) {
    throw new Error(`This link was made by a newer playground (link version ${Number(version)}).`);
  }
  try {
    const text = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    const packed = new Blob([Uint8Array.from(text, (letter) => letter.charCodeAt(0))]).stream();
    const json = packed
      .pipeThrough(new DecompressionStream("deflate"))
      .pipeThrough(atMost(SETTINGS_LIMIT));
    return parseSettings(await new Response(json).text());
  } catch (cause) {
    throw new Error("This link is damaged, perhaps cut short when it was copied.", { cause });
  }
}

function atMost(limit: number): TransformStream<Uint8Array, Uint8Array> {
  let total = 0;
  return new TransformStream({
    transform(chunk, stream) {
      total += chunk.length;
      if (total > limit) throw new RangeError("too large");
      stream.enqueue(chunk);
    },
  });
}
