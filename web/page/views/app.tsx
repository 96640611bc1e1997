import { useSignal, type Signal } from "@preact/signals";
import { notice } from "../state/notice";
import { IconButton } from "./icon-button";
import { ResultsPane } from "./results-pane";
import { SourcePane } from "./source-pane";
import { RunSettings, Toolbar } from "./toolbar";

export function App() {
  const split = useSignal(50);
  return (
    <>
      <Toolbar />
      <RunSettings />
      <Notice />
      <main style={{ "--split": `${split.value}%` }}>
        <SourcePane />
        <Splitter percent={split} />
        <ResultsPane />
      </main>
    </>
  );
}

function Notice() {
  if (!notice.value) return null;
  const { tone, text, link } = notice.value;
  return (
    <div class={`notice ${tone}`} role="alert">
      <span>{text}</span>
      {link && (
        <input
          readOnly
          aria-label="Link"
          value={link}
          onFocus={(event) => event.currentTarget.select()}
        />
      )}
      <IconButton
        icon="close"
        label="Dismiss"
        class="quiet"
        onClick={() => (notice.value = undefined)}
      />
    </div>
  );
}

function Splitter({ percent }: { percent: Signal<number> }) {
  const moveTo = (wanted: number) => (percent.value = Math.min(80, Math.max(20, wanted)));
  return (
    <div
      class="splitter"
      role="separator"
      aria-label="Width of the editor"
      aria-orientation="vertical"
      aria-valuenow={Math.round(percent.value)}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        if (currentTarget.hasPointerCapture(pointerId)) moveTo((100 * clientX) / innerWidth);
      }}
      onKeyDown={({ key }) => moveTo(percent.value + ({ ArrowLeft: -4, ArrowRight: 4 }[key] ?? 0))}
    />
  );
}
