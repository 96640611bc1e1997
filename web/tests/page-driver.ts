// Uses the playground as a person does, through what the page shows.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { BrowserContext, Locator, Page } from "playwright-core";

const MENUS = {
  program: "New, rename, duplicate or delete",
  files: "Add, rename or delete files",
  save: "Save",
  study: "Save the study",
};

export class Playground {
  private constructor(readonly page: Page) {
    page.setDefaultTimeout(120_000);
  }

  static async open(context: BrowserContext, url: string): Promise<Playground> {
    const playground = new Playground(await context.newPage());
    await playground.page.goto(url);
    await playground.editor.waitFor();
    return playground;
  }

  get editor(): Locator {
    return this.page.locator(".cm-content");
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  field(label: string): Locator {
    return this.page.getByLabel(label, { exact: true });
  }

  async choose(title: string): Promise<void> {
    await this.field("Programs").selectOption({ label: title });
  }

  /** The titles of the user's own programs. */
  programs(): Promise<string[]> {
    return this.page.locator('optgroup[label="Your programs"] option').allTextContents();
  }

  files(): Promise<string[]> {
    return this.page.getByRole("navigation").getByRole("button").allInnerTexts();
  }

  async pick(menu: keyof typeof MENUS, item: string): Promise<void> {
    await this.button(MENUS[menu]).click();
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  async answer(name: string): Promise<void> {
    await this.field("Name").fill(name);
    await this.field("Name").press("Enter");
  }

  /** Waits until the editor holds just this. */
  async shows(text: string | RegExp): Promise<void> {
    const wanted =
      typeof text === "string" ? this.page.getByText(text, { exact: true }) : undefined;
    await this.editor.filter(wanted ? { has: wanted } : { hasText: text }).waitFor();
    if (wanted) assert.equal(await this.editor.innerText(), text);
  }

  selectedLine(): Promise<string> {
    return this.page.locator(".cm-activeLine").innerText();
  }

  markedLines(): Promise<string[]> {
    return this.page.locator(".cm-line:has(.cm-lintRange-error)").allInnerTexts();
  }

  /** Runs some statements on some ranks, and returns the status. */
  async run(statements: string, ranks: number): Promise<string> {
    await this.type(program(statements));
    await this.field("Ranks").press("Control+a");
    await this.page.keyboard.type(`${ranks}`);
    return this.press("Run");
  }

  async type(source: string): Promise<void> {
    await this.editor.press("Control+a");
    // In Firefox, Playwright only imitates an insertion, and leaves empty lines behind.
    if (this.page.context().browser()?.browserType().name() === "chromium")
      await this.page.keyboard.insertText(source);
    else
      await this.page.evaluate(
        `document.execCommand("insertText", false, ${JSON.stringify(source)})`,
      );
  }

  async drop(name: string, contents: string | Buffer): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      ([name = "", base64 = ""]) => {
        const transfer = new DataTransfer();
        transfer.items.add(
          new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name),
        );
        return transfer;
      },
      [name, Buffer.from(contents).toString("base64")],
    );
    await this.page.dispatchEvent(".source", "drop", { dataTransfer });
  }

  /** Presses a button, and returns the status once the page is at rest again. */
  async press(name: string): Promise<string> {
    await this.button(name).click();
    return this.settled();
  }

  settled(): Promise<string> {
    return this.page.locator(".status.good, .status.doubtful, .status.bad").innerText();
  }

  async tab(name: string): Promise<Locator> {
    await this.page.getByRole("tab", { name }).click();
    return this.page.getByRole("tabpanel");
  }

  /** What the program printed, without the ranks' badges. */
  async output(): Promise<string> {
    await this.tab("Output");
    await this.frame();
    return (await this.page.locator(".line .text").allTextContents()).join("");
  }

  async frame(): Promise<void> {
    await this.page.evaluate(
      "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))",
    );
  }

  /** Waits for the banner to say something, and returns all that it says. */
  notice(text: RegExp): Promise<string> {
    return this.page.getByRole("alert").filter({ hasText: text }).innerText();
  }

  /** `what` is a button, or an item of a menu. */
  async download(
    what: string,
    menu?: keyof typeof MENUS,
  ): Promise<{ name: string; bytes: Buffer }> {
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      menu ? this.pick(menu, what) : this.button(what).click(),
    ]);
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }
}

/** A whole MPI program around some statements, which can use `rank`. The first is on line 9. */
export function program(statements: string): string {
  return `#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ${statements}
    MPI_Finalize();
}
`;
}
