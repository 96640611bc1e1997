// Rebuilds the ranks' keyvals and attributes from recorded events, and puts each event in words.
import type { RegistryEvent } from "./trace";

export interface Keyval {
  kind: string;
  copy: "skip" | "same-value" | "callback";
  delete: boolean;
  freed: boolean;
}

export class RankRegistry {
  readonly keyvals = new Map<number, Keyval>();
  /** Each object's values by keyval, oldest first. */
  readonly objects = new Map<string, Map<number, string>>();

  apply(event: RegistryEvent): void {
    const keyval = this.keyvals.get(event.keyval);
    switch (event.event) {
      case "create-keyval":
        this.keyvals.set(event.keyval, {
          kind: event.kind,
          copy: event.copy,
          delete: event.delete,
          freed: false,
        });
        break;
      case "free-keyval":
        if (keyval) keyval.freed = true;
        break;
      case "destroy-keyval":
        this.keyvals.delete(event.keyval);
        break;
      case "set":
      case "copy": {
        const attributes = this.objects.get(event.object) ?? new Map<number, string>();
        this.objects.set(event.object, attributes.set(event.keyval, event.value));
        break;
      }
      case "delete": {
        const attributes = this.objects.get(event.object);
        attributes?.delete(event.keyval);
        if (attributes?.size === 0) this.objects.delete(event.object);
        break;
      }
      case "copy-callback":
      case "delete-callback":
        break;
    }
  }
}

/** The state of one rank after `events`. */
export function replay(events: readonly RegistryEvent[], rank: number): RankRegistry {
  const registry = new RankRegistry();
  for (const event of events) if (event.rank === rank) registry.apply(event);
  return registry;
}

export function describeEvent(event: RegistryEvent): string {
  const key = `keyval ${event.keyval}`;
  switch (event.event) {
    case "create-keyval":
      return `creates ${key} for ${event.kind}s`;
    case "free-keyval":
      return `frees ${key}`;
    case "destroy-keyval":
      return `lets go of ${key}, which is freed and attached nowhere`;
    case "set":
      return `sets ${key} to ${event.value} on ${event.object}`;
    case "copy":
      return `copies ${key} from ${event.from} to ${event.object}, as ${event.value}`;
    case "delete":
      return `deletes ${key} from ${event.object}, where it was ${event.value}`;
    case "copy-callback": {
      const result =
        event.code === 0
          ? `MPI_SUCCESS, ${event.copied ? "with" : "without"} a copy`
          : `error ${event.code}`;
      return `runs the copy callback of ${key} on ${event.object}: ${result}`;
    }
    case "delete-callback":
      return `runs the delete callback of ${key} on ${event.object}: ${event.code === 0 ? "MPI_SUCCESS" : `error ${event.code}`}`;
  }
}
