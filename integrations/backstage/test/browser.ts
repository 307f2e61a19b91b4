import installDOM from "global-jsdom";
import { VirtualConsole } from "jsdom";

// React and Material UI look for a document as they load, so this is imported before them.
// The console of its own keeps jsdom from printing each of Backstage's style sheets, which it cannot parse.
installDOM(undefined, { url: "http://localhost/", virtualConsole: new VirtualConsole() });

// Backstage's analytics call this as a global, and global-jsdom copies only the window's own properties.
Object.assign(globalThis, { addEventListener: window.addEventListener.bind(window) });
