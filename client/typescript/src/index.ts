export { Berth, type Config } from "./berth.js";
export { BerthError, ConnectionError } from "./errors.js";
export type { LogOptions } from "./logs.js";
export type { Name } from "./names.js";
export type { WatchEvent, WatchOptions } from "./watch.js";
export type * from "./generated/types.gen.js";
