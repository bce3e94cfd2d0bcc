/** Makes the SDK's servers for one toolkit. All their calls share a gateway. */
import {
  type CallToolRequest,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  type InputRequiredResult,
  type McpRequestContext,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext
} from "@modelcontextprotocol/server"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberId from "effect/FiberId"
import * as FiberSet from "effect/FiberSet"
import type * as Scope from "effect/Scope"
import { canonical, millis, randomId } from "../../../internal/base/index.ts"
import type { Event } from "../../../internal/contract/Batch.ts"
import { Approver } from "../../../internal/contract/index.ts"
import type { Toolkit } from "../../../internal/contract/Toolkit.ts"
import { Gateway } from "../../internal/gateway.ts"
import type { Options } from "../McpServer.ts"
import { canAsk, decisionOf, deny, questionOf } from "./approval.ts"
import { Flight, type Question, type Turn } from "./flight.ts"
import { list, resultOf } from "./listing.ts"

type Params = CallToolRequest["params"]
type Factory = (context: Pick<McpRequestContext, "era">) => Server

interface Parked {
  readonly flight: Flight
  readonly question: Question
  /** The call that was asked about. */
  readonly call: string
  readonly cancelExpiry: () => void
}

const maxParked = 1000
const maxTimerMillis = 2 ** 31 - 1

const spent: CallToolResult = {
  isError: true,
  content: [
    {
      type: "text",
      text: "Error: this approval has expired, was used before or is for another call, so nothing ran now. An earlier attempt may have had effects; check before you repeat it."
    }
  ]
}

const identify = ({ arguments: args, name }: Params): string => canonical([name, args ?? {}])

export const makeHost = (toolkit: Toolkit, options: Options): Effect.Effect<Factory, never, Scope.Scope> =>
  Effect.gen(function* () {
    const gateway = new Gateway(options, { stepAside: true })
    const patience = millis("approvalTimeout", options.approvalTimeout ?? "10 minutes")
    const listed = new Map(toolkit.tools.map((tool) => [tool.name, list(tool)]))
    const parked = new Map<string, Parked>()
    const fork = yield* FiberSet.makeRuntime<never, unknown, never>()

    const askLater =
      (flight: Flight): Approver["Type"]["decide"] =>
      (requests) =>
        parked.size >= maxParked
          ? Effect.succeed(requests.map(() => deny("Too many calls are waiting for approval.")))
          : Effect.async((resume) =>
              flight.post({ requests, answer: (decisions) => resume(Effect.succeed(decisions)) })
            )

    const askNow = ({ mcpReq }: ServerContext): Approver["Type"]["decide"] =>
      Effect.forEach((request) =>
        Effect.tryPromise((signal) =>
          mcpReq.elicitInput(questionOf(request), {
            signal,
            relatedRequestId: mcpReq.id,
            timeout: Math.min(patience, maxTimerMillis)
          })
        ).pipe(Effect.match({ onSuccess: decisionOf, onFailure: () => deny("It needs approval, and none was given.") }))
      )

    const cannotAsk: Approver["Type"]["decide"] = (requests) =>
      Effect.succeed(requests.map(() => deny("It needs approval, and this client cannot ask for it.")))

    const launch = (flight: Flight, id: string, params: Params, decide: Approver["Type"]["decide"]): void => {
      const onEvent = (event: Event): void => {
        if (event._tag === "Progress") flight.progress?.send(event.update)
        if (event._tag === "Ended") options.onOutcome?.(event.outcome as never) // It is an outcome of this toolkit.
      }
      const request = { id, name: params.name, arguments: params.arguments }
      const call = gateway.call(toolkit, request, { signal: flight.controller.signal, onEvent })
      fork(Effect.provideService(call, Approver, { decide })).addObserver((exit) =>
        flight.post(Exit.getOrElse(exit, () => undefined))
      )
    }

    const park = (flight: Flight, question: Question, params: Params): InputRequiredResult => {
      const requestState = randomId(16)
      const expire = Effect.sync(() => (parked.delete(requestState), flight.controller.abort()))
      const timer = fork(Effect.interruptible(Effect.delay(expire, patience)))
      const cancelExpiry = (): void => timer.unsafeInterruptAsFork(FiberId.none)
      parked.set(requestState, { flight, question, call: identify(params), cancelExpiry })
      const asked = question.requests.map((request, i) => [`approval_${i}`, inputRequired.elicit(questionOf(request))])
      return inputRequired({ requestState, inputRequests: Object.fromEntries(asked) })
    }

    const respond = (
      server: Server,
      flight: Flight,
      turn: Turn,
      params: Params
    ): CallToolResult | InputRequiredResult => {
      if (turn === undefined)
        throw new ProtocolError(
          ProtocolErrorCode.InternalError,
          "The server stopped during the call. It may have had effects."
        )
      if ("requests" in turn) return park(flight, turn, params)
      const { outcome } = turn
      if (outcome._tag === "Failure" && outcome.error._tag === "ToolNotFound")
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, outcome.text)
      const tool = listed.get(outcome.toolName)
      return server.projectCallToolResult(resultOf(turn, tool), tool?.outputSchema)
    }

    return ({ era }) => {
      const { instructions, name = "effect-toolcall", version = "0.0.0" } = options
      const server = new Server(
        { name, version },
        { capabilities: { tools: {} }, ...(instructions && { instructions }) }
      )
      server.setRequestHandler("tools/list", ({ params }) => {
        if (params?.cursor === undefined) return { tools: [...listed.values()] }
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, "This server gives no cursors.")
      })
      server.setRequestHandler("tools/call", async ({ params }, context) => {
        const { envelope, id, inputResponses } = context.mcpReq
        const state = context.mcpReq.requestState<string>()
        if (state === undefined) {
          const flight = new Flight()
          const capabilities =
            era === "modern" ? Object(envelope)[CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities()
          const decide = !canAsk(capabilities) ? cannotAsk : era === "modern" ? askLater(flight) : askNow(context)
          return respond(
            server,
            flight,
            await flight.follow(context, () => launch(flight, String(id), params, decide)),
            params
          )
        }
        // A state works once, so a client that sends its answer again cannot repeat the call.
        const found = parked.get(state)
        if (found?.call !== identify(params)) return spent
        parked.delete(state)
        found.cancelExpiry()
        const { flight, question } = found
        const answer = (): void =>
          question.answer(question.requests.map((_, i) => decisionOf(inputResponses?.[`approval_${i}`])))
        return respond(server, flight, await flight.follow(context, answer), params)
      })
      return server
    }
  })
