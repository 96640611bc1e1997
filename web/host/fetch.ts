import { HostError, messageOf } from "./error";

/** A `fetch` that fails, naming the address, unless the server has the file. */
export async function fetchOk(url: URL | string, init?: RequestInit): Promise<Response> {
  const failure = (reason: string) =>
    new HostError("download", `Could not download ${String(url)}: ${reason}`);
  const response = await fetch(url, init).catch((error: unknown) => {
    throw failure(messageOf(error));
  });
  if (!response.ok) throw failure(`${response.status} ${response.statusText}`);
  return response;
}
