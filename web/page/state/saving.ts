// What the Save menu hands the user.
import { messageOf } from "../../host/error";
import { toArchive } from "../project/archive";
import { bytesOf, isSource, stemOf } from "../project/files";
import { save } from "../save";
import { perform } from "./activity";
import { build, showBuilt } from "./build";
import { showError } from "./notice";
import { status } from "./results";
import { opened, project, shownFile } from "./workspace";

export function saveFile(): void {
  save(shownFile.value.name.replace(/^.*\//, ""), bytesOf(shownFile.value));
}

export function saveArchive(saved = project.value): void {
  try {
    save(`${saved.title}.zip`, toArchive(saved));
  } catch (error) {
    showError(messageOf(error));
  }
}

export function saveComponent(): Promise<void> {
  return perform(async ({ signal }) => {
    const [source, before] = [{ ...project.value, check: false }, status.value];
    const built = await build(source, signal);
    if (!built.program) return showBuilt(source, built);
    const stem = stemOf(source.files.find(isSource)?.name ?? source.title);
    save(opened.value?.name ?? `${stem}.wasm`, built.program.component);
    status.value = before;
  });
}
