import type { Media } from "../../../internal/contract/index.ts"
import { type Parts, toPart } from "../../../wire/internal/index.ts"

/** An attachment as the SDK takes it. */
export type MediaPart =
  | { type: "text"; text: string }
  | { type: "file"; mediaType: string; filename?: string; data: { type: "data"; data: string } }

/** The provider is not known here, so the limit on images is the lowest of theirs. */
export const mediaParts: Parts<MediaPart> = {
  maxImageChars: 5 * 2 ** 20,
  text: (text) => ({ type: "text", text }),
  image: (mediaType, data) => ({ type: "file", mediaType, data: { type: "data", data } }),
  pdf: (filename, data) => ({ type: "file", mediaType: "application/pdf", filename, data: { type: "data", data } })
}

/** One attachment as a part. */
export const mediaPart = (media: Media): MediaPart => toPart(media, mediaParts)
