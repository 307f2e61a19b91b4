import type { AppService } from "@berth/client";
import type { HTML } from "./summary";

/** What a command has to tell: in the step's outputs, its exit code and the job's summary. */
export interface Result {
  outcome: string;
  title: string;
  sections: HTML[];
  /** The apps whose addresses become outputs. */
  apps?: AppService[];
  /** Why the step fails, if it does. */
  failure?: string;
}
