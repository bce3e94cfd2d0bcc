import { serve } from "./serve.ts"

const { url } = await serve({ wordMillis: 120 })
console.log(`Open ${url} and press Run. Ctrl+C ends the server.`)
