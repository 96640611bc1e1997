// The files of a program: what each is for, and how bytes become one.

export interface TextFile {
  name: string;
  text: string;
}

/** A file that is not UTF-8 text is kept in base 64, so that a program is plain JSON. */
export type ProjectFile = TextFile | { name: string; base64: string };

export type Role = "C" | "C++" | "header" | "input";

/** As for `mpicc`, a capital `.C` is C++. */
export function roleOf(name: string): Role {
  if (name.endsWith(".c")) return "C";
  if (/\.(C|cc|CC|cpp|CPP|cxx|c\+\+)$/.test(name)) return "C++";
  return /\.(h|hh|hpp|hxx|inc|inl|tpp)$/i.test(name) ? "header" : "input";
}

/** Fortran and Rust, which only the command compiles. */
export function needsCommand({ name }: { name: string }): boolean {
  return /\.(f|for|ftn|fpp|f77|f90|f95|f03|f08|f18|rs)$/i.test(name);
}

export function isSource({ name }: { name: string }): boolean {
  return roleOf(name).startsWith("C");
}

export function stemOf(name: string): string {
  return name.replace(/^.*\//, "").replace(/(?<=.)\.[^.]*$/, "");
}

/** Spells a C++ extension as the compiler knows it, such as `.cxx` for `.CXX`. */
export function withKnownExtension(name: string): string {
  if (roleOf(name) !== "input") return name;
  return name.replace(/\.(cc|cpp|cxx)$/i, (extension) => extension.toLowerCase());
}

export function bytesOf(file: ProjectFile): Uint8Array<ArrayBuffer> {
  return "text" in file ? new TextEncoder().encode(file.text) : fromBase64(file.base64);
}

/** In bytes, or for text in characters. */
export function sizeOf(file: ProjectFile): number {
  return "text" in file ? file.text.length : (file.base64.replace(/=+$/, "").length * 3) >> 2;
}

/** An input keeps its bytes. Code must be text, and `guessed` says that it was taken for Latin-1. */
export function fileFrom(name: string, bytes: Uint8Array): { file: ProjectFile; guessed?: true } {
  const isInput = roleOf(name) === "input";
  const mark = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  try {
    const encoding = isInput ? "utf-8" : (mark ?? "utf-8");
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: isInput }).decode(bytes);
    if (!isInput || !text.includes("\0")) return { file: { name, text } };
  } catch {
    if (!isInput)
      return {
        file: { name, text: new TextDecoder("latin1").decode(bytes).replace(/^ï»¿/, "") },
        guessed: true,
      };
  }
  return { file: { name, base64: toBase64(bytes) } };
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}
