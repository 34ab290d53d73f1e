import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import type { ModelCall, RecordedCall, Step } from '../../demo/model/index.js';

const Text = z
  .union([z.string(), z.array(z.object({ text: z.string().default('') }))])
  .transform((content) =>
    typeof content === 'string' ? content : content.map(({ text }) => text).join('\n'),
  );
const Block = z.object({ type: z.string(), text: z.string().default(''), content: Text.default('') });
const Request = z.object({
  model: z.string(),
  system: Text.default(''),
  tools: z.array(z.object({ name: z.string() })).default([]),
  messages: z.array(
    z.object({
      role: z.string(),
      content: z.union([
        z.string().transform((text) => [{ type: 'text', text, content: '' }]),
        z.array(Block),
      ]),
    }),
  ),
});

/** Claude adds notes of its own to the user's messages. They count as system text, so that one behaviour fits every harness. */
function describeCall(
  { model, system, tools, messages }: z.infer<typeof Request>,
  sessionId?: string,
): ModelCall {
  const [notes, userTexts] = [[system], new Array<string>()];
  let results: string[] = [];
  for (const { role, content } of messages.filter((message) => message.role !== 'assistant'))
    for (const { type, text, content: result } of content) {
      if (type === 'tool_result') results.push(result);
      else if (role === 'system' || /^(<|\[Request interrupted)/.test(text.trim())) notes.push(text);
      else [userTexts[userTexts.length], results] = [text, []];
    }

  const lastUserText = userTexts.at(-1) ?? '';
  const isSummary = lastUserText.includes('a <summary> block');
  return {
    kind: isSummary ? 'summary' : tools.length > 0 ? 'chat' : 'title',
    model,
    sessionId,
    parentSessionId: undefined,
    lastUserText,
    userTexts,
    systemText: notes.join('\n'),
    toolNames: tools.map(({ name }) => name),
    toolResults: results.length,
    lastToolResult: results.at(-1) ?? '',
  };
}

function perform(step: NonNullable<RecordedCall['step']>, model: string, response: ServerResponse) {
  if ('status' in step) {
    const error = step.body ?? { error: { message: 'A scripted failure.' } };
    return void response
      .writeHead(step.status, { 'content-type': 'application/json', ...step.headers })
      .end(JSON.stringify(error));
  }

  const send = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const id = randomUUID().replaceAll('-', '');
  const { input = 1000, output = 100 } = ('usage' in step && step.usage) || {};
  const usage = { input_tokens: input, output_tokens: output };
  const [block, delta] =
    'tool' in step
      ? [
          { type: 'tool_use', id: `toolu_${id}`, name: step.tool, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(step.args ?? {}) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: step.text ?? '' },
        ];

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', {
    message: {
      id: `msg_${id}`,
      type: 'message',
      role: 'assistant',
      model,
      content: [],
      usage: { ...usage, output_tokens: 1 },
    },
  });
  send('content_block_start', { index: 0, content_block: block });
  send('content_block_delta', { index: 0, delta });
  if ('hang' in step) return undefined;
  send('content_block_stop', { index: 0 });
  send('message_delta', { delta: { stop_reason: 'tool' in step ? 'tool_use' : 'end_turn' }, usage });
  send('message_stop');
  return void response.end();
}

/** The Anthropic Messages API on loopback, as far as the Claude ACP adapter uses it. */
export async function startAnthropicModel(
  respond: (call: ModelCall) => Step | undefined | Promise<Step | undefined>,
) {
  const requests: RecordedCall[] = [];
  const server = createServer((incoming, response) => {
    const answer = async () => {
      const path = incoming.url?.split('?')[0];
      if (path === '/v1/messages/count_tokens') return void response.end('{"input_tokens":100}');
      if (path !== '/v1/messages') return void response.writeHead(404).end();

      const call = describeCall(
        Request.parse(await json(incoming)),
        incoming.headers['x-claude-code-session-id']?.toString(),
      );
      const recorded: RecordedCall = { ...call, time: Date.now() };
      requests.push(recorded);
      const step =
        call.kind === 'chat' ? await respond(call) : { text: '<summary>Work is under way.</summary>' };
      recorded.step = step && 'loop' in step ? step.loop : (step ?? { text: 'Done.' });
      return perform(recorded.step, call.model, response);
    };
    answer().catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = z.object({ port: z.number() }).parse(server.address());

  return {
    url: `http://127.0.0.1:${port}`,
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
