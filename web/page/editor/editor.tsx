import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { cpp } from "@codemirror/lang-cpp";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { effect, signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { marks } from "../state/results";
import { change, settings } from "../state/workspace";
import { mpiHelp } from "./completion";
import { rangeOfLine, toDiagnostics } from "./marks";
import { editorTheme } from "./theme";

/** Marks a change that the page made, which is no edit by the user. */
const loaded = Annotation.define<true>();

const wanted = signal<{ line: number } | undefined>();

/** Selects a line and scrolls to it. */
export function goToLine(line: number): void {
  wanted.value = { line };
}

const extensions = [
  lintGutter(),
  lineNumbers(),
  highlightActiveLine(),
  drawSelection(),
  history(),
  indentOnInput(),
  indentUnit.of("    "),
  bracketMatching(),
  closeBrackets(),
  autocompletion(),
  cpp(),
  mpiHelp,
  editorTheme,
  EditorView.contentAttributes.of({
    "aria-label": "Source code. Press Escape, then Tab, to leave.",
  }),
  keymap.of([
    { key: "Tab", run: acceptCompletion },
    indentWithTab,
    ...closeBracketsKeymap,
    // The page takes this key for Run.
    ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
    ...historyKeymap,
    ...searchKeymap,
    ...lintKeymap,
  ]),
  EditorView.updateListener.of(({ docChanged, transactions, state }) => {
    if (docChanged && !transactions.some((each) => each.annotation(loaded)))
      change({ source: state.doc.toString() });
  }),
];

/** Keeps the editor in step with the page's state, and returns what undoes that. */
function connect(view: EditorView): (() => void)[] {
  const showSource = effect(() => {
    const insert = view.state.toText(settings.value.source);
    if (insert.eq(view.state.doc)) return;
    const changes = { from: 0, to: view.state.doc.length, insert };
    view.dispatch({
      changes,
      selection: { anchor: 0 },
      scrollIntoView: true,
      annotations: loaded.of(true),
    });
  });
  const showMarks = effect(() => {
    view.dispatch(setDiagnostics(view.state, toDiagnostics(view.state.doc, marks.value)));
  });
  const showLine = effect(() => {
    if (!wanted.value) return;
    const { from, to } = rangeOfLine(view.state.doc, wanted.value.line);
    view.dispatch({
      selection: { anchor: to, head: from },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
  });
  return [showSource, showMarks, showLine];
}

export function Editor() {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: settings.peek().source,
      extensions,
    });
    const connections = connect(view);
    return () => {
      for (const disconnect of connections) disconnect();
      view.destroy();
    };
  }, []);
  return <div class="editor" ref={parent} />;
}
