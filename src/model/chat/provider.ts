/** Chat Completions over HTTP. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Stream from "effect/Stream"
import { createParser } from "eventsource-parser"
import { messageOf, oneLine, shorten } from "../../internal/base/index.ts"
import { fields, noUsage, records, type ReplyError, string } from "../../wire/internal/index.ts"
import * as OpenAiChat from "../../wire/OpenAiChat.ts"
import { InvalidReply } from "../../wire/Reply.ts"
import { chatBody } from "./request.ts"
import { classify } from "../classify.ts"
import type { Model } from "../Model.ts"
import { ModelConfigError, type ModelError, ModelNetworkError, ModelServerError } from "../ModelError.ts"
import type { Options } from "./options.ts"
import { type Advice, withRetries } from "../retry.ts"
import { reveal, scrubber } from "../secrets.ts"
import { scopedSignal, within } from "../waiting.ts"

/** A stream spends some hundred characters on each token. */
const maxReplyChars = 256 * 2 ** 20

/** Finish reasons that report a failure. Inside a JSON string the quotes would be escaped, so no content can match. */
const finishFault = (json: string): string | undefined =>
  /"finish_reason"\s*:\s*"(error|abort|insufficient_system_resource|[^"]*malformed_function_call)"/i.exec(json)?.[1]

const faulty = ({ text, usage }: Model.Response, reason: string): Effect.Effect<Model.Response, ModelError> =>
  /malformed/i.test(reason)
    ? Effect.succeed({ calls: [], text, usage, finishReason: "stop", rejected: "It was malformed." })
    : new ModelServerError({ message: `The provider ended the reply with "${reason}".`, providerCode: reason })

class Client {
  private readonly scrub: (text: string) => string

  constructor(private readonly options: Options) {
    this.scrub = scrubber([
      options.apiKey,
      ...Object.values(options.headers ?? {}).filter((value) => Redacted.isRedacted(value))
    ])
  }

  private describe(thrown: unknown): string {
    const cause: unknown = Object(thrown).cause
    return oneLine(this.scrub(messageOf(thrown) + (cause === undefined ? "" : `: ${messageOf(cause)}`)), 500)
  }

  generate(request: Model.Request): Effect.Effect<Model.Response, ModelError> {
    return Effect.gen(this, function* () {
      const target = yield* Effect.try({
        try: () => this.prepare(request),
        catch: (thrown) => new ModelConfigError({ message: `The request could not be made: ${this.describe(thrown)}` })
      })
      return yield* withRetries(request, this.options.maxRetries, (advice) =>
        Effect.scoped(this.attempt(target, request, advice))
      )
    })
  }

  private prepare(request: Model.Request): readonly [URL, RequestInit] {
    const { apiKey, baseUrl, headers: extra = {}, model, stream, transformBody } = this.options
    const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined
    if (url === undefined || !/^https?:$/.test(url.protocol) || url.password !== "" || !model) {
      throw new TypeError(
        "it needs a `model`, and a `baseUrl` such as http://localhost:11434/v1 with no password in it"
      )
    }
    url.pathname = `${url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "")}/chat/completions`
    const headers = new Headers({ "content-type": "application/json" })
    if (apiKey !== undefined && reveal(apiKey) !== "") headers.set("authorization", `Bearer ${reveal(apiKey)}`)
    for (const [name, value] of Object.entries(extra)) headers.set(name, reveal(value))
    const body = chatBody(request, this.options, stream ?? request.onDelta !== undefined)
    // A redirect would carry the other headers to wherever it points.
    return [url, { method: "POST", headers, redirect: "manual", body: JSON.stringify(transformBody?.(body) ?? body) }]
  }

  private wait<A>(stage: "request" | "read", start: () => Promise<A>): Effect.Effect<A, ModelError> {
    const dropped = (thrown: unknown): ModelError =>
      new ModelNetworkError({ message: `The connection to the model failed: ${this.describe(thrown)}` })
    return within(stage, this.options, Effect.tryPromise({ try: start, catch: dropped }))
  }

  private texts(response: Response): Stream.Stream<string, ModelError> {
    const reader = response.body?.getReader()
    const decoder = new TextDecoder()
    let size = 0
    if (reader === undefined) return Stream.empty
    const read = this.wait("read", () => reader.read())
    return Stream.repeatEffectOption(
      Effect.flatMap(
        Effect.mapError(read, Option.some),
        ({ done, value }): Effect.Effect<string, Option.Option<ModelError>> => {
          if (done) return Effect.fail(Option.none())
          if ((size += value.length) > maxReplyChars)
            return Effect.fail(Option.some(new InvalidReply({ message: "The reply is over 256 MiB." })))
          return Effect.succeed(decoder.decode(value, { stream: true }))
        }
      )
    )
  }

  private attempt([url, init]: readonly [URL, RequestInit], { onDelta }: Model.Request, advice: Advice) {
    return Effect.gen(this, function* () {
      const signal = yield* scopedSignal
      const { fetch = globalThis.fetch } = this.options
      const response = yield* this.wait("request", () => fetch(url, { ...init, signal }))
      const { headers, ok, status } = response
      // A browser hides the status and the target of a redirect.
      if (response.type === "opaqueredirect")
        return yield* new ModelConfigError({
          message: "The request was redirected, and redirects are not followed. Check `baseUrl`."
        })
      advice.shouldRetry = ok ? null : headers.get("x-should-retry")
      const refused = (failure: ReplyError): Effect.Effect<Model.Response, ModelError> =>
        Effect.flatMap(Clock.currentTimeMillis, (now) => {
          const lost = status === 404 && failure._tag === "InvalidReply"
          const detail = lost
            ? "Nothing answers at `baseUrl` + /chat/completions. For most servers `baseUrl` ends in /v1."
            : failure.message
          const message = this.scrub(ok ? detail : `HTTP ${status}. ${detail}`)
          const error: unknown =
            failure._tag === "ProviderError" ? JSON.parse(this.scrub(JSON.stringify(failure.error))) : undefined
          // Groq checks calls itself, and reports the model's mistake as ours.
          if (fields(error)["code"] === "tool_use_failed") {
            const text = shorten(string(fields(error)["failed_generation"]), 10_000)
            return Effect.succeed({
              calls: [],
              text,
              finishReason: "stop",
              usage: noUsage,
              rejected: string(fields(error)["message"])
            })
          }
          return Effect.fail(
            ok && error === undefined
              ? new InvalidReply({ message })
              : classify(ok ? 200 : status, headers, error, message, now)
          )
        })

      if (ok && headers.get("content-type")?.includes("text/event-stream") === true) {
        return yield* Effect.catchTags(this.assemble(response, onDelta), {
          ProviderError: refused,
          InvalidReply: refused
        })
      }
      const text = yield* Stream.mkString(this.texts(response))
      const reply = yield* Effect.either(ok ? OpenAiChat.parse(text) : Effect.fail(undefined))
      if (Either.isLeft(reply)) {
        // Read again once it is scrubbed, since an excerpt cut from the raw text could hold half a key.
        const failure = yield* Effect.either(OpenAiChat.parse(this.scrub(text)))
        return yield* refused(
          Either.isLeft(failure) ? failure.left : new InvalidReply({ message: "The body holds a reply all the same." })
        )
      }
      const fault = finishFault(text)
      if (fault !== undefined) return yield* faulty(reply.right, fault)
      if (reply.right.text !== "") onDelta?.({ _tag: "Text", delta: reply.right.text })
      return reply.right
    })
  }

  private assemble(
    response: Response,
    onDelta: Model.Request["onDelta"]
  ): Effect.Effect<Model.Response, ModelError | ReplyError> {
    const found: Array<string> = []
    const parser = createParser({ onEvent: ({ data }) => void (data.trim() !== "" && found.push(data.trim())) })
    let [closed, any] = [false, false]
    let fault: string | undefined
    const show = (data: string): unknown => {
      any = true
      closed = data === "[DONE]"
      fault ??= finishFault(data)
      const delta = fields(
        records(fields(onDelta && Either.getOrUndefined(Either.try(() => JSON.parse(data))))["choices"])[0]?.["delta"]
      )
      const [reasoning, text] = [string(delta["reasoning_content"] ?? delta["reasoning"]), string(delta["content"])]
      if (reasoning !== "") onDelta?.({ _tag: "Reasoning", delta: reasoning })
      if (text !== "") onDelta?.({ _tag: "Text", delta: text })
      return data.startsWith("{") ? data : this.scrub(data)
    }
    const events = Stream.mapConcat(this.texts(response), (text) => (parser.feed(text), found.splice(0))).pipe(
      Stream.takeUntil((data) => data === "[DONE]"),
      Stream.map(show)
    )
    const dropped = new ModelNetworkError({ message: "The stream ended before the reply did." })
    return OpenAiChat.parseStream(events).pipe(
      Effect.mapError((error) => (error._tag === "InvalidReply" && !any ? dropped : error)),
      Effect.filterOrFail(
        ({ finishReason }) => closed || finishReason !== "incomplete",
        () => dropped
      ),
      Effect.flatMap((reply) => (fault === undefined ? Effect.succeed(reply) : faulty(reply, fault)))
    )
  }
}

export const makeClient = (options: Options): Model["Type"] => {
  const client = new Client(options)
  const { fallback } = options
  if (fallback === undefined) return { generate: (request) => client.generate(request) }
  const other = makeClient(
    typeof fallback === "string" ? { ...options, model: fallback, fallback: undefined } : fallback
  )
  return {
    generate: (request) =>
      Effect.catchIf(
        client.generate(request),
        ({ _tag }) => _tag !== "ModelBadRequest" && _tag !== "ModelContentFiltered",
        (error) => {
          request.onDelta?.({ _tag: "Restarted" })
          return Effect.zipRight(
            Effect.logWarning(`Trying the fallback model. ${error._tag}: ${error.message}`),
            other.generate(request)
          )
        }
      )
  }
}
