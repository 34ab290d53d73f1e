import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { LOOPBACK } from '../../platform/ports.js';
import { messageOf } from '../../protocol/errors.js';
import { perform, sendError } from './answer.js';
import { ChatRequest, describeCall, type ModelCall } from './conversation.js';
import { ScriptPlayer } from './script.js';
import type { SingleStep, Step } from './steps.js';

const FALLBACK_STEP: SingleStep = { text: 'Done.' };

/** opencode's own calls get fixed answers, and consume no step. */
const HOUSEKEEPING_STEPS = {
  title: { text: 'Scripted session', usage: { input: 10, output: 2 } },
  summary: { text: '## Objective\nSummary: scripted work is under way.' },
} satisfies Record<string, SingleStep>;

export interface ModelOptions {
  port?: number;
  /** Decides each `chat` call. With undefined, the script in the conversation does. */
  respond?: (call: ModelCall) => Step | undefined | Promise<Step | undefined>;
}

/** `step` is absent while `respond` is still deciding. */
export type RecordedCall = ModelCall & { time: number; step?: SingleStep };

export interface ScriptedModel {
  /** The provider's base URL, which ends in /v1. */
  url: string;
  requests: RecordedCall[];
  close(): Promise<void>;
}

/** Starts a stand-in for an LLM on loopback, so that real opencode runs with no key and no network. */
export async function startModel({ port = 0, respond }: ModelOptions = {}): Promise<ScriptedModel> {
  const requests: RecordedCall[] = [];
  const player = new ScriptPlayer();

  async function chooseStep(call: ModelCall, { messages }: ChatRequest): Promise<SingleStep> {
    if (call.kind !== 'chat') return HOUSEKEEPING_STEPS[call.kind];
    const step = (await respond?.(call)) ?? player.nextStep(messages, call.sessionId) ?? FALLBACK_STEP;
    return 'loop' in step ? step.loop : step;
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (incoming.method !== 'POST' || incoming.url !== '/v1/chat/completions') {
      return sendError(response, { status: 404 });
    }
    const request = ChatRequest.parse(await json(incoming));
    const call: RecordedCall = { ...describeCall(request, incoming.headers), time: Date.now() };
    requests.push(call);

    call.step = await chooseStep(call, request);
    await perform(call.step, request.model, response);
  }

  const server = createServer((incoming, response) => {
    handle(incoming, response).catch((error: unknown) => refuse(response, error));
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  const address = z.object({ port: z.number() }).parse(server.address());

  return {
    url: `http://${LOOPBACK}:${address.port}/v1`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** opencode does not retry a 400, so a broken script shows at once. */
function refuse(response: ServerResponse, error: unknown): void {
  if (response.headersSent) response.destroy();
  else
    sendError(response, { status: 400, body: { error: { message: `Scripted model: ${messageOf(error)}` } } });
}
