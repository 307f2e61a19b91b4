import * as core from "@actions/core";
import { secondsOf } from "../../common/duration";
import type { Patience } from "../../common/rollout";
import { say } from "./text";

const particular = ["environment", "app", "image", "images", "file", "preview", "ttl"] as const;
type Particular = (typeof particular)[number];

/** The inputs that each command takes, beside those that all take. */
const taken = {
  deploy: ["environment", "app", "image"],
  plan: ["environment", "images", "file"],
  release: ["environment", "images", "file"],
  preview: ["environment", "preview", "images", "ttl"],
  "close-preview": ["environment", "preview"],
} satisfies Record<string, Particular[]>;

export interface Inputs extends Record<Particular, string> {
  command: keyof typeof taken;
  server: string;
  audience: string;
  token: string;
  message: string;
  /** It is undefined if the step should not wait. */
  patience: Patience | undefined;
}

const isCommand = (word: string): word is Inputs["command"] => Object.hasOwn(taken, word);

export function readInputs(): Inputs {
  const command = core.getInput("command");
  if (!isCommand(command)) {
    throw new Error(`command must be one of ${Object.keys(taken).join(", ")}, and is ${JSON.stringify(command)}`);
  }
  const given = Object.fromEntries(particular.map((name) => [name, core.getInput(name)])) as Record<Particular, string>;
  // To ignore one would ship something other than what the workflow says.
  const takes: Particular[] = taken[command];
  const stray = particular.find((name) => given[name] && !takes.includes(name));
  if (stray) throw new Error(`${command} does not take the input ${stray}; it takes ${takes.join(", ")}`);

  const server = core.getInput("server", { required: true }).replace(/\/+$/, "");
  const deadline = Date.now() + 1000 * secondsOf("timeout", core.getInput("timeout"));
  return {
    ...given,
    command,
    server,
    audience: core.getInput("audience") || server,
    token: core.getInput("token"),
    message: core.getInput("message"),
    patience: core.getBooleanInput("wait") ? { deadline, say } : undefined,
  };
}

/** Refuses a step that lacks one of these inputs, as when an earlier step's output was empty. */
export function need(inputs: Inputs, ...names: Particular[]) {
  const missing = names.find((name) => !inputs[name]);
  if (missing) throw new Error(`${inputs.command} needs the input ${missing}, which is empty`);
}

/** Reads the input `images`, and returns each image by its app's id. */
export function imagesOf({ images }: Inputs): Map<string, string> {
  const found = new Map<string, string>();
  for (const line of images.split("\n").filter((line) => line.trim())) {
    const [, app, image] = /^\s*([^\s=]+)\s*=\s*(\S+)\s*$/.exec(line) ?? [];
    if (!app || !image) throw new Error(`each line of images must be APP=IMAGE, and one is ${JSON.stringify(line)}`);
    if (found.has(app)) throw new Error(`images names the app ${app} twice`);
    found.set(app, image);
  }
  return found;
}

/** Names the commit and the run, so that Berth's history leads back to them. */
export function runMessage(): string {
  const { GITHUB_SHA = "", GITHUB_ACTOR, GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID } = process.env;
  const run = [GITHUB_SERVER_URL, GITHUB_REPOSITORY, "actions/runs", GITHUB_RUN_ID].join("/");
  return `Commit ${GITHUB_SHA.slice(0, 7)}, run by ${GITHUB_ACTOR ?? "GitHub"}: ${run}`;
}
