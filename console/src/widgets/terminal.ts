import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";

/** Returns a view of the document whose new elements carry a nonce, since xterm has no option for one. */
function withNonce(nonce: string): Document {
  const createElement = (tag: string) => Object.assign(document.createElement(tag), tag === "style" && { nonce });
  return new Proxy(document, {
    get(target, name) {
      const value: unknown = name === "createElement" ? createElement : Reflect.get(target, name);
      return typeof value === "function" ? (value.bind(target) as unknown) : value;
    },
  });
}

/** Puts a terminal in an element, and keeps it as large as that. Shift-Tab leaves it, so it traps no keyboard. */
export function mountTerminal(parent: HTMLElement, nonce: string) {
  const terminal = new Terminal({
    documentOverride: withNonce(nonce),
    fontFamily: getComputedStyle(parent).fontFamily,
    fontSize: 13,
    minimumContrastRatio: 4.5,
    screenReaderMode: true,
    // An app's output must not be able to offer links.
    linkHandler: { activate: () => undefined },
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.attachCustomKeyEventHandler(({ key, shiftKey }) => !(key === "Tab" && shiftKey));
  terminal.open(parent);
  fit.fit();
  const resizes = new ResizeObserver(() => fit.fit());
  resizes.observe(parent);
  return {
    terminal,
    destroy() {
      resizes.disconnect();
      terminal.dispose();
    },
  };
}
