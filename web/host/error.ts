/** Why the host could not load, compile or run something. A program's own failure is not one. */
export type HostErrorKind =
  | "unsupported-browser"
  | "bad-program"
  | "bad-options"
  | "too-many-ranks"
  | "download"
  | "internal";

/** An error whose message is fit to show to the user as it is. */
export class HostError extends Error {
  override name = "HostError";

  constructor(
    readonly kind: HostErrorKind,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
