// Figures as people read them.

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(microseconds: number): string {
  return scaled(microseconds * 1000, 1000, ["ns", "µs", "ms", "s"]);
}

export function size(bytes: number): string {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
}

function scaled(value: number, step: number, [unit = "", ...larger]: string[]): string {
  if (value >= step && larger.length > 0) return scaled(value / step, step, larger);
  return `${value >= 100 ? Math.round(value) : threeDigits.format(value)} ${unit}`;
}
