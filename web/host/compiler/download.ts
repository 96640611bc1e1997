// Fetches the compiler's files. They are gzipped, since a plain file server does not compress, and
// their names hold their versions, so that a copy in the cache is never stale.
import { fetchOk } from "../fetch";

const CACHE = "wasmpi-compiler";

export async function download(url: URL): Promise<ReadableStream<Uint8Array<ArrayBuffer>>> {
  const address = `${url.href}.gzip`;
  const cache = await openCache();
  let response = await cache?.match(address);
  if (!response) {
    response = await fetchOk(address);
    // A full disk costs only the next visit a download.
    cache?.put(address, response.clone()).catch(() => undefined);
  }
  return (response.body ?? new Blob().stream()).pipeThrough(new DecompressionStream("gzip"));
}

/** Drops what is cached from `folder`, but for what is in one of `current`. */
export async function dropOldVersions(folder: string, current: URL[]): Promise<void> {
  const cache = await openCache();
  for (const request of (await cache?.keys()) ?? []) {
    const isOld =
      request.url.startsWith(folder) && !current.some(({ href }) => request.url.startsWith(href));
    if (isOld) await cache?.delete(request);
  }
}

/** A page that is not served over HTTPS has no such cache, and is left with the HTTP one. */
async function openCache(): Promise<Cache | undefined> {
  try {
    return await caches.open(CACHE);
  } catch {
    return undefined;
  }
}
