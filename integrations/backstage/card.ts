/** The entity's annotation that holds the id of its app. */
export const appAnnotation = "berth.dev/app";

/** The annotation that narrows the card to some environments. It holds their ids, with commas between. */
export const environmentsAnnotation = "berth.dev/environments";

/** What the backend answers to the card. It is all that the browser learns of Berth. */
export interface Card {
  apps: ShownApp[];
  /** Set if there are more apps than the card shows. */
  more: boolean;
}

export interface ShownApp {
  environment: string;
  state: string;
  image: string;
  problems: ShownProblem[];
  addresses: string[];
  /** The app's page in Berth's console. */
  page: string;
}

export interface ShownProblem {
  reason: string;
  message?: string;
  hint?: string;
}
