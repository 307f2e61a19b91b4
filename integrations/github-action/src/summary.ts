import * as core from "@actions/core";
import type { AppService } from "@berth/client";
import { isURL } from "../../common/rollout";
import { printable } from "./text";

/** Markup that is safe to show. Any plain string that goes into it is escaped. */
export interface HTML {
  readonly markup: string;
}

type Content = string | HTML;

/** GitHub drops the whole summary of a step that writes more than 1 MiB. */
const mostBytes = 1_000_000;

/**
 * Line breaks are escaped too. GitHub reads a summary as Markdown, in which an empty line
 * ends the HTML, so that the rest of a log could become links and images.
 */
const markupOf = (content: Content) =>
  typeof content === "string"
    ? printable(content).replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`)
    : content.markup;

export const element = (name: string, ...content: Content[]): HTML => ({
  markup: `<${name}>${content.map(markupOf).join("")}</${name}>`,
});

export const pre = (text: string) => element("pre", element("code", text));

export const link = (url: string): Content =>
  isURL(url) ? { markup: `<a href="${markupOf(url)}">${markupOf(url)}</a>` } : url;

export const table = (headings: string[], rows: Content[][]) =>
  element(
    "table",
    element("tr", ...headings.map((heading) => element("th", heading))),
    ...rows.map((row) => element("tr", ...row.map((cell) => element("td", cell)))),
  );

export const addressesOf = (app: AppService | undefined) =>
  element("div", ...(app?.status?.addresses ?? []).map((address) => element("div", link(address))));

/** Appends to the job's summary, and leaves out the sections that do not fit. */
export async function writeSummary(title: string, sections: HTML[]) {
  let room = mostBytes;
  let omitted = 0;
  for (const { markup } of [element("h3", title), ...sections]) {
    const size = Buffer.byteLength(markup) + 1;
    if (size > room) {
      omitted++;
      continue;
    }
    room -= size;
    core.summary.addRaw(markup, true);
  }
  if (omitted > 0) core.summary.addRaw(element("p", `Parts left out for lack of room: ${omitted}.`).markup, true);
  await core.summary.write();
}
