// `vite build` makes the playground, and `vite build --mode package` the host alone, for npm.
import { defineConfig, type BuildEnvironmentOptions } from "vite";

/** jco's own code begins with a directive that means nothing to a bundler. */
const checks = { moduleLevelDirective: false, bundlerTimings: false };

const hostAlone: BuildEnvironmentOptions = {
  outDir: "package/dist",
  // Library mode would put the WebAssembly files into the script, as text.
  rolldownOptions: {
    checks,
    input: "host/index.ts",
    preserveEntrySignatures: "strict",
    output: { entryFileNames: "wasmpi.js" },
  },
};

export default defineConfig(({ command, mode }) => ({
  // Relative addresses let the site work from any sub-path.
  base: "./",
  logLevel: command === "serve" ? "info" : "warn",
  // While developing, the compiler and the compiled examples come from the last exported site.
  publicDir: command === "serve" && "dist",
  worker: { format: "es", rolldownOptions: { external: [/^node:/], checks } },
  build: {
    target: "es2023",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    ...(mode === "package" ? hostAlone : { rolldownOptions: { checks } }),
  },
}));
