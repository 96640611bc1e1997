// What the tests and the benchmarks share: the command, a plain file server and browsers.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createReadStream, existsSync, mkdtempSync, rmSync, statSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, delimiter, extname, join, resolve } from "node:path";
import { chromium, firefox, type Browser } from "playwright-core";

export const repository = (...path: string[]) => resolve(import.meta.dirname, "../..", ...path);

export const WASMPI = process.env.WASMPI ?? repository("target/release/wasmpi");

/** A folder that goes when this process ends. */
export const scratch = mkdtempSync(join(tmpdir(), "wasmpi-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export function wasmpi(...args: string[]) {
  return spawnSync(WASMPI, args, { cwd: scratch, encoding: "utf8", input: "" });
}

/** Compiles a source file of the repository with the command, and returns the component's path. */
export function compile(source: string, ...flags: string[]): string {
  const component = join(scratch, `${basename(source)}.wasm`);
  const command = { ".c": "cc", ".cpp": "c++" }[extname(source)] ?? "fortran";
  const own = /^\S+ flags: (.*)/m.exec(readFileSync(repository(source), "latin1"))?.[1];
  execFileSync(
    WASMPI,
    [command, "-O2", ...(own?.split(" ") ?? []), ...flags, repository(source), "-o", component],
    {
      cwd: scratch,
      stdio: "pipe",
    },
  );
  return component;
}

/** Links a C source of the repository with a trusted `mpicc`, and returns the executable's path. */
export function linkExecutable(source: string): string {
  wasmpi("shims", "--trusted", "bin");
  execFileSync(join(scratch, "bin/mpicc"), [repository(source), "-o", "a.out"], { cwd: scratch });
  return join(scratch, "a.out");
}

const MEDIA_TYPES: Record<string, string | undefined> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** Serves a folder under a sub-path, with no special headers, and notes what is asked for. */
export async function serveFolder(folder: string): Promise<{ url: string; requests: string[] }> {
  const prefix = "/courses/mpi/";
  const requests: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    const path = decodeURIComponent(new URL(url, "http://localhost").pathname);
    const file = join(folder, path.slice(prefix.length) || "index.html");
    requests.push(path);
    if (!path.startsWith(prefix) || !statSync(file, { throwIfNoEntry: false })?.isFile()) {
      response.writeHead(404).end();
      return;
    }
    response.setHeader("content-type", MEDIA_TYPES[extname(file)] ?? "application/octet-stream");
    createReadStream(file).pipe(response);
  });
  await new Promise<void>((listening) => server.unref().listen(0, "127.0.0.1", listening));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`, requests };
}

/** The browser that an environment variable names, or else the one on the `PATH`. */
function findBrowser(variable: string, command: string): string {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, command));
  const path = process.env[variable] ?? onPath.find((each) => existsSync(each));
  assert(path, `${command} is not on the PATH; install it, or set ${variable}`);
  return path;
}

export function launchChromium(): Promise<Browser> {
  const executablePath = findBrowser("CHROMIUM", "chromium");
  return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}

/**
 * This channel drives Mozilla's own build, through WebDriver BiDi. From 1.65 on, Playwright needs a
 * command that Firefox ESR 153 lacks.
 */
export function launchFirefox(): Promise<Browser> {
  const executablePath = findBrowser("FIREFOX", "firefox-esr");
  return firefox.launch({ channel: "moz-firefox", executablePath });
}
