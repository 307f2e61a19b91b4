import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";

/** Gives a nonce to the style sheets that a function makes, since xterm has no option for one. */
function withNonce(nonce: string, make: () => void) {
  const create = document.createElement.bind(document);
  const value = (tag: string) => Object.assign(create(tag), tag === "style" && { nonce });
  Object.defineProperty(document, "createElement", { value, configurable: true });
  try {
    make();
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}

/** Puts a terminal in an element, and keeps it as large as that. Shift-Tab leaves it, so it traps no keyboard. */
export function mountTerminal(parent: HTMLElement, nonce: string) {
  const terminal = new Terminal({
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
  withNonce(nonce, () => terminal.open(parent));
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
