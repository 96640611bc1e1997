import { Editor } from "../editor/editor";
import { size } from "../format";
import { change, opened, settings, show } from "../state/workspace";
import { Empty } from "./parts";

export function SourcePane() {
  const { name, stdin } = settings.value;
  const component = opened.value;
  return (
    <section class="pane source" aria-label="Program">
      <div class="pane-head">
        <span class="file-name">{component?.name ?? name}</span>
        {!component && (
          <select
            aria-label="Language"
            value={name.endsWith(".c") ? ".c" : ".cpp"}
            onChange={(event) =>
              change({ name: name.replace(/(\.\w+)?$/, event.currentTarget.value) })
            }
          >
            <option value=".c">C</option>
            <option value=".cpp">C++</option>
          </select>
        )}
      </div>
      {component ? (
        <Empty title={`A compiled component, ${size(component.program.component.length)}`}>
          Run runs it as it is.{" "}
          <button type="button" class="link" onClick={() => show(settings.value)}>
            Back to {name}
          </button>
        </Empty>
      ) : (
        <Editor />
      )}
      <details class="stdin" open={stdin !== "" || undefined}>
        <summary>Standard input</summary>
        <textarea
          aria-label="Standard input"
          placeholder="What rank 0 reads"
          rows={2}
          spellcheck={false}
          value={stdin}
          onInput={(event) => change({ stdin: event.currentTarget.value })}
        />
      </details>
    </section>
  );
}
