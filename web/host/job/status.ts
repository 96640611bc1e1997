import type { Engine } from "../../generated/engine";

/** Passes on the status of an engine call, or traps the calling rank with its fault. */
export function checked(engine: Engine, status: number): number {
  if (status < 0) throw new Error(engine.fault());
  return status;
}
