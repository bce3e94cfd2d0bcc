/** Tells what kind of failure a provider's error is. */
import { fields, idOf, string } from "../wire/internal/index.ts"
import {
  ModelAuthenticationFailed,
  ModelBadRequest,
  ModelConfigError,
  ModelContentFiltered,
  ModelContextTooLong,
  type ModelError,
  ModelQuotaExhausted,
  ModelRateLimited,
  ModelServerError,
  ModelTimeout
} from "./ModelError.ts"

const quota =
  /^(?:insufficient_quota|credit_balance_exhausted|(?:organization|project)_(?:spend|usage)_limit_exceeded|enforced_spend_limit_reached|billing_hard_limit_reached)$/
const tooLong =
  /context.length|context window|context size|prompt is too long|exceeds the maximum number of tokens|too many (?:input )?tokens/i

const retryAfter = (headers: Headers, error: unknown, now: number): number | undefined => {
  const after = headers.get("retry-after") ?? ""
  // Gemini puts the delay in the body.
  const inBody = /"retryDelay":"([\d.]+)s"/.exec(JSON.stringify(error) ?? "")?.[1] ?? ""
  const candidates = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now,
    parseFloat(inBody) * 1000
  ]
  const millis = candidates.find(Number.isFinite)
  return millis === undefined ? undefined : Math.max(0, millis)
}

/** `error` is the provider's error object, if the body had one. For one inside a stream, `status` is 200. */
export const classify = (
  status: number,
  headers: Headers,
  error: unknown,
  message: string,
  now: number
): ModelError => {
  const { code, details, status: label, type } = fields(error)
  const codes = [idOf(code), string(type), string(label), string(fields(details)["error_code"])].filter(
    (each) => each !== ""
  )
  const has = (pattern: RegExp): boolean => codes.some((each) => pattern.test(each))
  const effective = status === 200 && typeof code === "number" ? code : status
  const known = { message, status, providerCode: codes[0], retryAfterMillis: retryAfter(headers, error, now) }
  // By code alone: Gemini's passing 429 has the same words as OpenAI's lasting one.
  if (has(quota) || effective === 402) return new ModelQuotaExhausted(known)
  if (effective === 429 || (effective === 200 && has(/rate_limit|slow_down/))) return new ModelRateLimited(known)
  if (has(tooLong) || tooLong.test(message) || effective === 413) return new ModelContextTooLong(known)
  if (has(/content_filter|content_policy/)) return new ModelContentFiltered(known)
  if (effective === 401 || effective === 403 || has(/invalid_api_key|authentication/))
    return new ModelAuthenticationFailed(known)
  if (has(/model_not_found/) || effective === 404 || (effective >= 300 && effective < 400) || effective === 0)
    return new ModelConfigError(known)
  if (effective === 408) return new ModelTimeout(known)
  return effective >= 500 || effective === 409 || (effective === 200 && !has(/invalid/))
    ? new ModelServerError(known)
    : new ModelBadRequest(known)
}
