import { signal } from "@preact/signals";
import { messageOf } from "../../host/error";

/** The message in the banner under the toolbar. */
export const notice = signal<{ tone: "error" | "info"; text: string; link?: string } | undefined>();

export function showError(error: unknown): void {
  notice.value = { tone: "error", text: messageOf(error) };
}
