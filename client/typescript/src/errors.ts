import type { ErrorResponse, Failure, FieldViolation, Reason } from "./generated/types.gen.js";

/** The server, or a proxy in front of it, answered with an error. */
export class BerthError extends Error {
  override readonly name = "BerthError";
  /** The HTTP status. */
  readonly code: number;
  /** Why the call failed. It is undefined if a proxy answered. Expect new values. */
  readonly reason: Reason | undefined;
  /** The fields, parameters and headers that are at fault. */
  readonly fieldViolations: FieldViolation[];
  /** The id by which the server's log and history know the call. */
  readonly requestId: string | undefined;
  /** How long the server asks the caller to wait, in milliseconds. */
  readonly retryAfter: number | undefined;

  constructor({ code, message, details }: Omit<Failure, "status">, headers?: Headers) {
    super(message);
    this.code = code;
    this.reason = details.find((detail) => "reason" in detail)?.reason;
    this.fieldViolations = details.find((detail) => "fieldViolations" in detail)?.fieldViolations ?? [];
    this.requestId = headers?.get("Request-Id") ?? undefined;
    this.retryAfter = delay(headers?.get("Retry-After"));
  }
}

/** No whole answer arrived. A write may have taken effect all the same. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";

  constructor(url: string, cause?: unknown) {
    super(`no answer from ${new URL(url).origin}`, { cause });
  }
}

export async function errorOf(response: Response): Promise<BerthError> {
  const body = (await response.json().catch(() => undefined)) as Partial<ErrorResponse> | undefined;
  const { status: code, statusText, headers } = response;
  return Array.isArray(body?.error?.details)
    ? new BerthError(body.error, headers)
    : new BerthError({ code, message: `HTTP ${code} ${statusText}`.trim(), details: [] }, headers);
}

/** Reads Retry-After, which is a number of seconds or a date. */
function delay(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const milliseconds = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return milliseconds >= 0 ? milliseconds : undefined;
}
