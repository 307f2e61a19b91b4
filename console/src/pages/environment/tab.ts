import type { Environment } from "@berth/client";

/** What each tab of an environment's page is given. */
export interface TabProps {
  environment: Environment;
  /** The segment of the address after the tab's own, such as a secret's id. */
  item?: string;
}
