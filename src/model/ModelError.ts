import * as Data from "effect/Data"
import type { InvalidReply } from "../wire/Reply.ts"

/** No field ever holds the API key. */
interface ModelErrorFields {
  readonly message: string
  readonly status?: number | undefined
  /** The provider's own code or type. */
  readonly providerCode?: string | undefined
  /** How long the provider asked us to wait. */
  readonly retryAfterMillis?: number | undefined
}

/** The connection failed or was dropped. It is retried. */
export class ModelNetworkError extends Data.TaggedError("ModelNetworkError")<ModelErrorFields> {
  readonly code = "MODEL_NETWORK_ERROR"
}

/** No reply came in time, or a stream stalled. It is retried. */
export class ModelTimeout extends Data.TaggedError("ModelTimeout")<ModelErrorFields> {
  readonly code = "MODEL_TIMEOUT"
}

/** Too many requests for now. It is retried. */
export class ModelRateLimited extends Data.TaggedError("ModelRateLimited")<ModelErrorFields> {
  readonly code = "MODEL_RATE_LIMITED"
}

/** The account is out of credit or over its spending limit. */
export class ModelQuotaExhausted extends Data.TaggedError("ModelQuotaExhausted")<ModelErrorFields> {
  readonly code = "MODEL_QUOTA_EXHAUSTED"
}

/** The provider failed or is overloaded. It is retried. */
export class ModelServerError extends Data.TaggedError("ModelServerError")<ModelErrorFields> {
  readonly code = "MODEL_SERVER_ERROR"
}

/** The key is missing, wrong, or not allowed this. */
export class ModelAuthenticationFailed extends Data.TaggedError("ModelAuthenticationFailed")<ModelErrorFields> {
  readonly code = "MODEL_AUTHENTICATION_FAILED"
}

/** The provider refused the request. */
export class ModelBadRequest extends Data.TaggedError("ModelBadRequest")<ModelErrorFields> {
  readonly code = "MODEL_BAD_REQUEST"
}

/** The conversation does not fit the model. Shorten it and continue. */
export class ModelContextTooLong extends Data.TaggedError("ModelContextTooLong")<ModelErrorFields> {
  readonly code = "MODEL_CONTEXT_TOO_LONG"
}

/** The provider withheld the reply, or refused the prompt, for its content. */
export class ModelContentFiltered extends Data.TaggedError("ModelContentFiltered")<ModelErrorFields> {
  readonly code = "MODEL_CONTENT_FILTERED"
}

/** The options cannot work: a bad URL or header, an unknown model, or a hook that threw. */
export class ModelConfigError extends Data.TaggedError("ModelConfigError")<ModelErrorFields> {
  readonly code = "MODEL_CONFIG_ERROR"
}

/** Every way in which a request to a model can fail. */
export type ModelError =
  | ModelNetworkError
  | ModelTimeout
  | ModelRateLimited
  | ModelQuotaExhausted
  | ModelServerError
  | ModelAuthenticationFailed
  | ModelBadRequest
  | ModelContextTooLong
  | ModelContentFiltered
  | ModelConfigError
  | InvalidReply
