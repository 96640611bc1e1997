import { render } from "preact";
import { checkBrowser } from "../host";
import { showError } from "./state/notice";
import { openFile } from "./state/open-file";
import { run, warmUp } from "./state/runner";
import { openLink } from "./state/workspace";
import "./styles/theme.css";
import "./styles/layout.css";
import "./styles/views.css";
import { App } from "./views/app";

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  void run();
});

addEventListener("dragover", (event) => {
  if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
});

// Captured, or the editor would paste the file's text.
addEventListener(
  "drop",
  (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    void openFile(file);
  },
  { capture: true },
);

addEventListener("hashchange", () => void openLink());

await openLink();
try {
  checkBrowser();
  warmUp();
} catch (error) {
  showError(error);
}
render(<App />, document.body);
