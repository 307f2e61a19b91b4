import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

interface Options {
  text: string;
  label: string;
  nonce: string;
  onChange: (text: string) => void;
}

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

/** Puts a YAML editor in an element. Tab is left unbound, so that it still moves the focus. */
export function mountEditor(parent: HTMLElement, { text, label, nonce, onChange }: Options): EditorView {
  return new EditorView({
    parent,
    doc: text,
    extensions: [
      yaml(),
      history(),
      lineNumbers(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      syntaxHighlighting(colours),
      EditorView.lineWrapping,
      EditorView.cspNonce.of(nonce),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
    ],
  });
}
