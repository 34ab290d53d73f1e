import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AnswerStep, ErrorStep, SingleStep } from './steps.js';

/** Answers a call with a step, in the wire format of OpenAI's chat completions. */
export async function perform(step: SingleStep, model: string, response: ServerResponse): Promise<void> {
  if (step.delayMs) await sleep(step.delayMs, undefined, { ref: false });
  if (response.destroyed) return;
  if ('status' in step) return sendError(response, step);

  const stream = new CompletionStream(response, model);
  if ('hang' in step && !step.text) return;

  stream.delta({ role: 'assistant' });
  if (step.text) stream.delta({ content: step.text });
  if ('hang' in step) return;

  if ('tool' in step) stream.toolCall(step.tool, step.args);
  stream.finish('tool' in step ? 'tool_calls' : 'stop', step.usage);
}

export function sendError(response: ServerResponse, { status, headers, body }: ErrorStep): void {
  const content = body ?? { error: { message: `Scripted HTTP ${status}` } };
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof content === 'string' ? content : JSON.stringify(content));
}

class CompletionStream {
  private readonly envelope: object;

  constructor(
    private readonly response: ServerResponse,
    model: string,
  ) {
    const created = Math.floor(Date.now() / 1000);
    this.envelope = { id: `chatcmpl-${randomUUID()}`, object: 'chat.completion.chunk', created, model };
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    response.flushHeaders();
  }

  delta(delta: object, finishReason: string | null = null): void {
    this.send({ choices: [{ index: 0, delta, finish_reason: finishReason }] });
  }

  toolCall(name: string, args: object = {}): void {
    const id = `call_${randomUUID().slice(0, 8)}`;
    const call = { name, arguments: JSON.stringify(args) };
    this.delta({ tool_calls: [{ index: 0, id, type: 'function', function: call }] });
  }

  finish(reason: string, { input = 1000, output = 100, cached = 0 }: AnswerStep['usage'] = {}): void {
    const usage = {
      prompt_tokens: input + cached,
      completion_tokens: output,
      total_tokens: input + cached + output,
      prompt_tokens_details: { cached_tokens: cached },
    };
    this.delta({}, reason);
    this.send({ choices: [], usage });
    this.response.end('data: [DONE]\n\n');
  }

  private send(fields: object): void {
    this.response.write(`data: ${JSON.stringify({ ...this.envelope, ...fields })}\n\n`);
  }
}
