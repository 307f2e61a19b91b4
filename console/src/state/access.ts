// What to offer the caller. The server has the last word on each call.
import type { Environment, Grant } from "@berth/client";
import { idOf } from "../names";
import { caller } from "./session";

type Place = Environment | undefined;

function reaches({ environment, selector, within }: Grant, { name, labels = {}, preview }: Environment): boolean {
  const hasAll = (wanted: Record<string, string> = {}) =>
    Object.entries(wanted).every(([key, value]) => labels[key] === value);
  if (selector) return hasAll(selector);
  return ["-", idOf(name), preview?.source].includes(environment ?? "") && hasAll(within);
}

const grantsOf = (...roles: string[]) => (caller.value.grants ?? []).filter(({ role }) => roles.includes(role));

const holds = (place: Place, ...roles: string[]) =>
  place !== undefined && grantsOf(...roles).some((grant) => reaches(grant, place));

const readers = ["viewer", "approver", "auditor", "deployer", "admin"];

export const hasAnyRole = () => grantsOf(...readers).length > 0;
export const seesEverything = () => grantsOf(...readers).some(({ environment }) => environment === "-");
export const isGlobalAdmin = () => grantsOf("admin").some(({ environment }) => environment === "-");
export const isAdminSomewhere = () => grantsOf("admin").length > 0;
export const auditsSomewhere = () => grantsOf("admin", "auditor").length > 0;

export const isAdmin = (place: Place) => holds(place, "admin");
export const canApprove = (place: Place) => holds(place, "approver");
export const canDeploy = (place: Place) => holds(place, "deployer", "admin");

/** Whether the caller may make more than the few writes that a freeze allows. */
export const canChange = (place: Place) => canDeploy(place) && !place?.policy?.frozen;

export const needsApproval = (place: Place) => Boolean(place?.policy?.requiredApprovals);

/** Whether the caller may set secrets and run commands, which would be ways round approvals. */
export const canSkipReview = (place: Place) => (needsApproval(place) ? isAdmin(place) : canDeploy(place));

export const canExec = (place: Place) => canSkipReview(place) && Boolean(place?.policy?.allowExec);
