// Server-sent events by way of fetch, because EventSource cannot send a token.

import { checked, pause, send } from "./api.js";

async function* eventsOf(response) {
  let pending = "";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const blocks = (pending + read.value).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s);
      yield [name, JSON.parse(data)];
    }
  }
}

/** Calls `handlers[name]` with each event, and reconnects until `signal` ends it. */
export async function follow(signal, handlers) {
  while (!signal.aborted) {
    try {
      const response = await checked(await send("v1/stream", { signal }));
      for await (const [name, content] of eventsOf(response)) handlers[name]?.(content);
    } catch (error) {
      const lost = { code: "unreachable", message: "the connection was lost" };
      if (!signal.aborted) handlers.failure({ error: typeof error.code === "string" ? error : lost });
    }
    await pause(1000);
  }
}
