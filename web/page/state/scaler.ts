// Scale: runs the program at several rank counts on a machine. Its results outlast a Run.
import { computed, signal } from "@preact/signals";
import type { Scaling } from "../../host";
import { count } from "../format";
import { jobOptions, machineOf, seedOf, words } from "../project/command";
import { isSource } from "../project/files";
import type { Project } from "../project/project";
import { perform } from "./activity";
import { build, showBuilt } from "./build";
import { USUAL_MACHINE } from "./machines";
import { status, type Status } from "./results";
import { onSwitch, opened, project } from "./workspace";

/** `source` is the program as it was measured, and `of` what the results' lines are in. */
export const scaling = signal<(Scaling & { source: Project; of: Project }) | undefined>();

onSwitch(() => (scaling.value = undefined));

export const isStale = computed(
  () => scaling.value && conditionsOf(scaling.value.source) !== conditionsOf(project.value),
);

/** All that the times of a study depend on. Other rank counts leave them true. */
function conditionsOf({ files, flags, args, stdin, seed, machine }: Project): string {
  return JSON.stringify([files, flags, args, stdin, seed, machine || USUAL_MACHINE]);
}

export function measure(): Promise<void> {
  return perform(async (activity) => {
    // The checks of memory would count as the program's own work.
    const [source, { signal, stop }] = [{ ...project.value, check: false }, activity];
    const { stdin, files, sources } = jobOptions(source);
    const options = {
      ...{ stdin, files, sources, signal, stop },
      name: opened.value?.name ?? source.files.find(isSource)?.name,
      args: words(source.args, "arguments"),
      seed: seedOf(source),
      machine: machineOf(source) ?? USUAL_MACHINE,
      sizes: source.sizes,
    };
    scaling.value = undefined;
    const built = await build(source, signal);
    if (!built.program) return showBuilt(source, built);
    // The lines of an opened component are not those in the editor.
    const of = opened.value ? { ...source, files: [] } : source;
    const found = await activity.job(
      built.program.scale({
        ...options,
        onProgress(ranks, progress, soFar) {
          scaling.value = { ...soFar, source, of };
          status.value = { tone: "busy", text: `Measuring on ${count(ranks, "rank")}`, progress };
        },
      }),
    );
    scaling.value = { ...found, source, of };
    status.value = summary(found, stop.aborted);
  });
}

function summary({ study, failures }: Scaling, isStopped: boolean): Status {
  const measured = `${count(study.runs.length, "rank count")} on ${study.machine.name}`;
  if (isStopped) return { tone: "doubtful", text: `Stopped after ${measured}` };
  if (failures.length === 0) return { tone: "good", text: `Measured ${measured}` };
  return { tone: "bad", text: `Measured ${measured}, and ${failures.length} failed` };
}
