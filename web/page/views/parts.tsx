// Small pieces that several views use.
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { goToLine } from "../editor/editor";
import { isInEditor } from "../state/results";
import type { Place } from "../trace/trace";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** A row of buttons of which one is pressed. */
export function Choice<Option extends string>(props: {
  label: string;
  options: Option[];
  chosen: Signal<Option>;
}) {
  const { label, options, chosen } = props;
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={chosen.value === option}
          onClick={() => (chosen.value = option)}
        >
          {option}
        </button>
      ))}
    </div>
  );
}

export function RankBadge({ rank }: { rank: number }) {
  // Steps of the golden angle keep neighbouring ranks' colours far apart.
  return (
    <span class="rank" style={{ "--hue": (265 + rank * 137.5) % 360 }} title={`Rank ${rank}`}>
      {rank}
    </span>
  );
}

export function goToPlace({ file, line }: Place): void {
  if (line && isInEditor(file)) goToLine(line);
}

/** `file:line`, which leads there if the file is in the editor. */
export function PlaceLink({ file, line, children }: Place & { children?: ComponentChildren }) {
  if (!file || !line) return null;
  const text = children ?? `${file.split("/").at(-1) ?? file}:${line}`;
  if (!isInEditor(file)) return <span>{text}</span>;
  return (
    <button type="button" class="link" onClick={() => goToLine(line)}>
      {text}
    </button>
  );
}
