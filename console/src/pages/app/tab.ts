import type { AppService, Environment } from "@berth/client";

/** What each tab of an app's page is given. */
export interface TabProps {
  app: AppService;
  environment: Environment;
  /** The segment of the address after the tab's own, such as a revision's number. */
  item?: string;
}
