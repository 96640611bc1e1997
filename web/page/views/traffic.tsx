import { signal } from "@preact/signals";
import { count, size } from "../format";
import type { Trace } from "../trace/trace";
import { Choice, Empty } from "./parts";

/** With more ranks than this, a row or a column stands for several. */
const MAX_SIDE = 128;
/** With more rows than this, cells have no room for figures. */
const MAX_LABELLED = 10;

const measure = signal<"Bytes" | "Messages">("Bytes");

export function TrafficView({ trace: { ranks, traffic } }: { trace: Trace }) {
  if (traffic.length === 0)
    return (
      <Empty title="No traffic">
        No rank sent a message. A barrier or an all-reduce needs none here: the host does it for all
        ranks at once.
      </Empty>
    );
  const group = Math.ceil(ranks / MAX_SIDE);
  const side = Math.ceil(ranks / group);
  const rows = Array.from({ length: side }, () =>
    Array.from({ length: side }, () => ({ Bytes: 0, Messages: 0 })),
  );
  const total = { Bytes: 0, Messages: 0 };
  for (const [source, destination, messages, bytes] of traffic) {
    const cell = rows[Math.floor(source / group)]?.[Math.floor(destination / group)];
    for (const sum of cell ? [cell, total] : []) {
      sum.Bytes += bytes;
      sum.Messages += messages;
    }
  }

  const most = Math.max(
    1,
    ...rows.map((row) => Math.max(...row.map((cell) => cell[measure.value]))),
  );
  const labelled = side <= MAX_LABELLED;
  const name = (index: number) =>
    group === 1 ? `${index}` : `${index * group}–${Math.min(ranks, (index + 1) * group) - 1}`;
  const heading = (index: number) =>
    side <= 2 * MAX_LABELLED || index % 10 === 0 ? index * group : "";
  const figure = (amount: number) =>
    measure.value === "Bytes" ? size(amount) : amount.toLocaleString("en");
  return (
    <>
      <div class="tools">
        <Choice label="Measure" options={["Bytes", "Messages"]} chosen={measure} />
        <span class="note last">
          {count(total.Messages, "message")}, {size(total.Bytes)} in all
        </span>
      </div>
      <div class="scroller" tabIndex={0}>
        <table class={`traffic ${labelled ? "labelled" : ""}`} style={{ "--side": side }}>
          <caption>
            From the rank of the row to the rank of the column. The strongest colour is{" "}
            {figure(most)}.
          </caption>
          <tr>
            <th />
            {rows.map((_, column) => (
              <th key={column} scope="col">
                <span>{heading(column)}</span>
              </th>
            ))}
          </tr>
          {rows.map((cells, row) => (
            <tr key={row}>
              <th scope="row">
                <span>{heading(row)}</span>
              </th>
              {cells.map((cell, column) => {
                if (cell.Messages === 0) return <td key={column} />;
                const share = cell[measure.value] / most;
                const title = `${name(row)} → ${name(column)}: ${count(cell.Messages, "message")}, ${size(cell.Bytes)}`;
                return (
                  <td
                    key={column}
                    class={share > 0.5 ? "used strong" : "used"}
                    style={{ "--share": share }}
                    title={title}
                  >
                    {labelled && figure(cell[measure.value])}
                  </td>
                );
              })}
            </tr>
          ))}
        </table>
      </div>
    </>
  );
}
