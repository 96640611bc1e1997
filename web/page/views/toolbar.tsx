import { useRef } from "preact/hooks";
import logo from "../logo.svg";
import { exampleIn, EXAMPLES } from "../state/examples";
import { EXTENSIONS, openFile } from "../state/open-file";
import { activity, downloadComponent, explore, run, stop } from "../state/runner";
import { toggleTheme } from "../state/theme";
import { change, draft, opened, settings, share, show } from "../state/workspace";
import { IconButton } from "./icon-button";

export const RUN_KEY = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter";

export function Toolbar() {
  const picker = useRef<HTMLInputElement>(null);
  const busy = activity.value !== undefined;
  const quiet = { class: "quiet", labelled: "when-wide" } as const;
  return (
    <header>
      <h1>
        <img src={logo} alt="" width={26} height={26} />
        wasmpi <span>playground</span>
      </h1>
      <div class="actions">
        <IconButton
          icon="run"
          label="Run"
          labelled="always"
          class="primary"
          title={`Run (${RUN_KEY})`}
          onClick={run}
        />
        <IconButton icon="stop" label="Stop" labelled="when-wide" disabled={!busy} onClick={stop} />
        <IconButton
          icon="explore"
          label="Explore"
          labelled="when-wide"
          title="Try many seeds, and stop at the first that fails"
          onClick={explore}
        />
        <ExampleMenu />
      </div>
      <div class="utilities">
        <IconButton
          {...quiet}
          icon="open"
          label="Open"
          title="Open a source file, a component or a trace"
          onClick={() => picker.current?.click()}
        />
        <IconButton
          {...quiet}
          icon="download"
          label="Download"
          title="Download the component, for wasmpi run"
          disabled={busy}
          onClick={downloadComponent}
        />
        <IconButton
          {...quiet}
          icon="share"
          label="Share"
          title="Copy a link to this program"
          disabled={opened.value !== undefined}
          onClick={share}
        />
        <IconButton
          icon="theme"
          label="Switch between light and dark"
          class="quiet"
          onClick={toggleTheme}
        />
      </div>
      <input
        ref={picker}
        type="file"
        hidden
        accept={EXTENSIONS.join()}
        onChange={({ currentTarget: input }) => {
          if (input.files?.[0]) void openFile(input.files[0]);
          input.value = "";
        }}
      />
    </header>
  );
}

const DRAFT = "draft";

function ExampleMenu() {
  const isDraft = draft.value?.source === settings.value.source;
  const shown = opened.value ? "" : (exampleIn(settings.value)?.title ?? (isDraft ? DRAFT : ""));
  const choose = (value: string) => {
    const next =
      value === DRAFT ? draft.value : EXAMPLES.find(({ title }) => title === value)?.settings;
    if (next) show(next);
  };
  return (
    <select
      aria-label="Examples"
      value={shown}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      <option value="" hidden>
        Examples
      </option>
      {draft.value && <option value={DRAFT}>Your draft</option>}
      <optgroup label="Examples">
        {EXAMPLES.map(({ title }) => (
          <option key={title}>{title}</option>
        ))}
      </optgroup>
    </select>
  );
}

export function RunSettings() {
  const { ranks, check, record } = settings.value;
  return (
    <section class="settings" aria-label="Run settings">
      <label>
        Ranks
        <input
          class="ranks"
          type="number"
          min={1}
          value={ranks || ""}
          onInput={(event) => change({ ranks: Number(event.currentTarget.value) })}
        />
      </label>
      <TextSetting field="args" label="Arguments" hint="Quoted as in a shell" />
      <TextSetting
        field="seed"
        label="Seed"
        hint="A number that fixes the schedule, so that a run repeats exactly"
      />
      <label title="Find faults that a run would survive, such as leaks and mismatched types">
        <input type="checkbox" checked={check} onChange={() => change({ check: !check })} />
        Check
      </label>
      <label title="Record calls for the timeline, the registry and the traffic matrix. Turn it off to time a program">
        <input type="checkbox" checked={record} onChange={() => change({ record: !record })} />
        Record
      </label>
    </section>
  );
}

function TextSetting({
  field,
  label,
  hint,
}: {
  field: "args" | "seed";
  label: string;
  hint: string;
}) {
  return (
    <label class={field} title={hint}>
      {label}
      <input
        placeholder="none"
        spellcheck={false}
        autocapitalize="off"
        value={settings.value[field]}
        onInput={(event) => change({ [field]: event.currentTarget.value })}
      />
    </label>
  );
}
