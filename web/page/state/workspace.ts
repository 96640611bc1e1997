// The program on the page, and the ways in which it gets there: the last visit, a link, an edit.
import { signal } from "@preact/signals";
import type { Program } from "../../host";
import { EXAMPLES } from "./examples";
import { fromFragment, toFragment } from "./link";
import { notice, showError } from "./notice";
import { DEFAULT_SETTINGS, type Settings } from "./settings";
import { readSettings, writeSettings } from "./storage";

export const settings = signal(readSettings("shown") ?? EXAMPLES[0]?.settings ?? DEFAULT_SETTINGS);

/** The last program that the user edited. Opening an example or a link leaves it alone. */
export const draft = signal(readSettings("draft"));

/** A component that was opened from a file. While there is one, it runs instead of the source. */
export const opened = signal<{ name: string; program: Program } | undefined>();

/** Counts the programs that have been put on the page, so that the last one's results can go. */
export const generation = signal(0);

export function change(changes: Partial<Settings>): void {
  const isDraft = "source" in changes || settings.value.source === draft.value?.source;
  settings.value = { ...settings.value, ...changes };
  if (isDraft) {
    draft.value = settings.value;
    writeSettings("draft", settings.value);
  }
  remember();
}

export function show(next: Settings): void {
  replace(next);
  remember();
}

export async function openLink(): Promise<void> {
  if (!location.hash) return;
  try {
    replace(await fromFragment(location.hash));
    notice.value = {
      tone: "info",
      text: "This program came from a link. Nothing runs until you press Run.",
    };
  } catch (error) {
    showError(error);
  }
}

export async function share(): Promise<void> {
  try {
    history.replaceState(null, "", await toFragment(settings.value));
  } catch (error) {
    return showError(error);
  }
  const link = location.href;
  try {
    await navigator.clipboard.writeText(link);
    notice.value = { tone: "info", text: "The link is copied.", link };
  } catch {
    // Pages that are not served over HTTPS have no clipboard.
    notice.value = { tone: "info", text: "Copy this link.", link };
  }
}

function replace(next: Settings): void {
  settings.value = next;
  opened.value = undefined;
  notice.value = undefined;
  generation.value++;
}

let warnedOfStorage = false;

function remember(): void {
  // The link in the address bar would otherwise win over this change at the next reload.
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  if (writeSettings("shown", settings.value) || warnedOfStorage) return;
  warnedOfStorage = true;
  showError("This browser will not store the draft, so a reload would lose it.");
}
