// Runs inside opencode 1.
import { tryAgent } from '../../plugin-runtime/agent-client.js';
import type { HookOptions } from '../../plugin-runtime/session-hooks.js';

const TOO_MANY_REQUESTS = 429;
const MAX_BODY_CHARACTERS = 20_000;
/** opencode puts the session's id on each model call, under a name that depends on its version and the provider. */
const SESSION_HEADERS = ['x-opencode-session-id', 'x-opencode-session', 'x-session-id'];

let isWatching = false;

/**
 * opencode retries a 429 for over a minute, and meanwhile shows only its message. When a usage limit ends is in the body,
 * and no hook sees a response, so this reads it at `fetch`. It changes neither request nor response.
 */
export function reportRefusedCalls({ endpointFile, harness }: HookOptions): void {
  if (isWatching) return;
  isWatching = true;

  async function report(response: Response, request: RequestInit | undefined): Promise<void> {
    const sent = new Headers(request?.headers);
    const sessionId = SESSION_HEADERS.map((name) => sent.get(name)).find(Boolean);
    if (!sessionId) return;
    const { status, statusText: message, headers } = response;
    const body = (await response.clone().text()).slice(0, MAX_BODY_CHARACTERS);
    const failure = { status, message: body || message, headers: Object.fromEntries(headers) };
    await tryAgent(endpointFile, { kind: 'refused', harness, sessionId, callId: '', failure });
  }

  globalThis.fetch = new Proxy(fetch, {
    async apply(original, _this, [input, request]: Parameters<typeof fetch>) {
      const response = await original(input, request);
      if (response.status === TOO_MANY_REQUESTS) await report(response, request).catch(() => {});
      return response;
    },
  });
}
