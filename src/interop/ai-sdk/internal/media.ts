import type { Media } from "../../../internal/contract/index.ts"
import { toPart } from "../../../wire/internal/index.ts"

export type MediaPart =
  | { type: "text"; text: string }
  | { type: "file"; mediaType: string; filename?: string; data: { type: "data"; data: string } }

/** The provider is not known here, so the limit on images is the lowest of theirs. */
export const mediaPart = (media: Media): MediaPart =>
  toPart<MediaPart>(media, {
    maxImageChars: 5 * 2 ** 20,
    text: (text) => ({ type: "text", text }),
    image: (mediaType, data) => ({ type: "file", mediaType, data: { type: "data", data } }),
    pdf: (filename, data) => ({ type: "file", mediaType: "application/pdf", filename, data: { type: "data", data } })
  })
