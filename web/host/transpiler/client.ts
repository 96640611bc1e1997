import { Remote } from "../remote";
import type { Transpiled, TranspileRequest } from "./transpile";

export const transpiler = new Remote<TranspileRequest, never, Transpiled>(
  () => new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }),
);
