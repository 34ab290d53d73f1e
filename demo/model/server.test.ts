import { afterEach, expect, test } from '@jest/globals';
import { errors, script, type ScriptedModel, startModel } from './index.js';

let model: ScriptedModel;

afterEach(() => model.close());

const user = (content: string) => ({ role: 'user', content });
const assistant = { role: 'assistant', content: null };

function call(messages: object[], sessionId = 'one'): Promise<Response> {
  return fetch(`${model.url}/chat/completions`, {
    method: 'POST',
    headers: { 'x-session-id': sessionId },
    body: JSON.stringify({ model: 'big', messages }),
  });
}

async function answerTo(...messages: object[]): Promise<string> {
  return (await call(messages)).text();
}

test('the answers since the script give the position in it', async () => {
  model = await startModel();
  const prompt = user(script([{ tool: 'bash' }, { text: 'Listed.', usage: { input: 5, cached: 2 } }]));

  expect(await answerTo(prompt)).toMatch(/"name":"bash".*"finish_reason":"tool_calls"/s);
  expect(await answerTo(prompt, assistant, user('Go on'))).toMatch(/Listed\..*"prompt_tokens":7/s);
  expect(await answerTo(prompt, assistant, assistant)).toContain('Done.');
});

test('failures are counted per session, and a loop never ends', async () => {
  model = await startModel();
  const prompt = user(script([{ ...errors.rateLimit, times: 1 }, { loop: { text: 'Again.' } }]));

  expect((await call([prompt])).status).toBe(429);
  expect(await answerTo(prompt)).toContain('Again.');
  expect(await answerTo(prompt, assistant, assistant)).toContain('Again.');
  expect((await call([prompt], 'two')).status).toBe(429);
});

test('respond decides chat calls only, and every call is recorded', async () => {
  model = await startModel({ respond: async ({ lastToolResult }) => ({ text: `Saw ${lastToolResult}` }) });
  const result = { role: 'tool', content: [{ type: 'text', text: 'a.txt' }] };

  expect(await answerTo(user('A'), assistant, user('B'), assistant, result)).toContain('Saw a.txt');
  await answerTo({ role: 'system', content: 'You are a title generator.' }, user('A'));

  expect(model.requests).toMatchObject([
    { kind: 'chat', sessionId: 'one', userTexts: ['A', 'B'], lastUserText: 'B', toolResults: 1 },
    { kind: 'title', step: { text: 'Scripted session' } },
  ]);
});

test('a hang streams its text and never finishes', async () => {
  model = await startModel({ respond: () => ({ hang: true, text: 'Thinking' }) });
  const { body } = await call([user('A')]);

  let streamed = '';
  const reading = async () => {
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      streamed += text;
      if (streamed.includes('Thinking')) await model.close();
    }
  };
  await expect(reading()).rejects.toThrow('terminated');
  expect(streamed).not.toContain('[DONE]');
});

test('a broken script is a 400, which opencode does not retry', async () => {
  model = await startModel();
  expect((await call([user('@@script e30')])).status).toBe(400);
});
