// Uses the playground as a person does, through what the page shows.
import { readFileSync } from "node:fs";
import type { BrowserContext, Locator, Page } from "playwright-core";

export class Playground {
  /** Exceptions that the page did not catch. */
  readonly errors: Error[] = [];

  private constructor(readonly page: Page) {
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => this.errors.push(error));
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

  async choose(example: string): Promise<void> {
    await this.field("Examples").selectOption({ label: example });
  }

  async type(source: string): Promise<void> {
    await this.editor.press("Control+a");
    await this.page.keyboard.insertText(source);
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
    return this.page.locator(".status.good, .status.bad").innerText();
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

  async download(button: string): Promise<{ name: string; bytes: Buffer }> {
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.button(button).click(),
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
