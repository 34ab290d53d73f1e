import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { awaitFile, byCall, byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { testPort } from '../support/ports.js';
import { Stack, TOKEN } from '../support/stack.js';

const QUESTION = {
  tool: 'question',
  args: {
    questions: [
      { question: 'Which colour?', header: 'Colour', options: [{ label: 'Red', description: 'Red' }] },
    ],
  },
};

let stack: Stack;

beforeAll(async () => {
  const permissions = [{ tool: 'bash', pattern: 'touch *', action: 'ask' }];
  stack = await Stack.start({
    projects: { app: { permissions }, lib: { permissions }, slow: {} },
    config: { auto_intervention: {} },
  });
});
afterAll(() => stack.destroy());

/** The SDK's own client, as an editor would use it. */
async function openEditor(
  options: {
    args?: string[];
    forms?: boolean;
    url?: string;
    decide?: (title: string) => string | Promise<string>;
  } = {},
) {
  const env = { ...stack.machine.env, HAL_URL: options.url ?? stack.api.url, HAL_TOKEN: TOKEN };
  const child = spawn(process.execPath, [packageFile('dist/halctl.js'), 'acp', ...(options.args ?? [])], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const updates: acp.SessionUpdate[] = [];
  const { agent } = acp
    .client({ name: 'an editor' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      const kind = await options.decide?.(params.toolCall.title ?? '');
      return {
        outcome: {
          outcome: 'selected',
          optionId: params.options.find((option) => option.kind === kind)?.optionId ?? '',
        },
      };
    })
    .onRequest('elicitation/create', ({ params }) => ({
      action: 'accept',
      content: { answer: `Green, to: ${params.message.split('\n')[0]}` },
    }))
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request('initialize', {
    protocolVersion: 1,
    clientCapabilities: options.forms ? { elicitation: { form: {} } } : {},
  });

  return {
    agent,
    updates,
    open: (cwd: string) => agent.request('session/new', { cwd, mcpServers: [] }),
    prompt: (sessionId: string, text: string) =>
      agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    text: (kind = 'agent_message_chunk') =>
      updates
        .flatMap((update) =>
          update.sessionUpdate === kind && 'content' in update ? JSON.stringify(update.content) : [],
        )
        .join(''),
    async close() {
      child.stdin.end();
      return (await once(child, 'exit'))[0];
    },
  };
}

test('an editor starts a run, follows it, and decides its asks; after its restart it finds the run again', async () => {
  const { machine, api } = stack;
  machine.teach(
    'app',
    byCall(shell('touch yes'), shell('touch no'), QUESTION, shell('echo forty-two'), REPORT_DONE, {
      text: 'It is painted.',
    }),
  );
  const editor = await openEditor({
    args: ['--verify', 'test -e yes'],
    forms: true,
    decide: (title) => (title === 'bash: touch yes' ? 'allow_once' : 'reject_once'),
  });

  const { sessionId } = await editor.open('/home/dev/app');
  expect(await editor.prompt(sessionId, 'Paint the shed.')).toEqual({ stopReason: 'end_turn' });
  expect((await api.status('app')).runs).toMatchObject([
    { state: 'done', verified: true, goal: 'Paint the shed.' },
  ]);
  expect(['yes', 'no'].map((file) => machine.repository('app').has(file))).toEqual([true, false]);
  expect(machine.calls('app')[3]?.lastToolResult).toContain('Green, to: Which colour?');
  expect(editor.text()).toMatch(/at node node-1[^]*It is painted\.[^]*is done: verified/);
  expect(editor.text('tool_call') + editor.text('tool_call_update')).toContain('forty-two');
  expect(await editor.close()).toBe(0);

  const later = await openEditor();
  await later.agent.request('session/load', { sessionId, cwd: '/home/dev/app', mcpServers: [] });
  expect([later.text('user_message_chunk'), later.text()]).toEqual([
    expect.stringContaining('Paint the shed.'),
    expect.stringContaining('It is painted.'),
  ]);
  await later.close();
});

test('an editor joins a live run from the list, answers in words, and loses an ask that is decided elsewhere', async () => {
  const { machine, api } = stack;
  machine.teach('lib', byCall(shell('touch elsewhere'), QUESTION, REPORT_DONE));
  const { id } = await api.start('lib');
  const asked: string[] = [];
  const editor = await openEditor({ decide: (title) => new Promise(() => asked.push(title)) });

  const { sessions } = await editor.agent.request('session/list', {});
  expect(sessions[0]).toMatchObject({ sessionId: id, title: expect.stringContaining('lib on node-1') });
  await editor.agent.request('session/load', { sessionId: id, cwd: '/home/dev', mcpServers: [] });
  await api.until('the editor to be asked', () => asked.length > 0);
  await api.call('POST', `/approvals/${(await api.asked('bash: touch elsewhere')).id}/approve`, {});

  await api.until('the question', () => editor.text().includes('Your next message is the answer'));
  await editor.prompt(id, 'Blue');
  expect([(await api.run(id)).state, asked]).toEqual(['done', ['bash: touch elsewhere']]);
  expect(machine.calls('lib')[2]?.lastToolResult).toContain('Blue');
  await editor.close();
});

test('a cancel pauses the run, a message steers it, and it outlives the editor', async () => {
  const { machine, api } = stack;
  machine.teach('slow', byPrompt([{ hang: true }], [shell(awaitFile('go')), REPORT_DONE]));
  const editor = await openEditor();
  const { sessionId } = await editor.open('/home/dev/unrelated');
  await expect(editor.prompt(sessionId, 'Work.')).rejects.toThrow(/No project has .*--project/);
  await editor.agent.request('session/set_config_option', { sessionId, configId: 'project', value: 'slow' });

  const working = editor.prompt(sessionId, 'Work.');
  await api.until('the model to be called', () => machine.calls('slow').length > 0);
  await editor.agent.notify('session/cancel', { sessionId });
  expect(await working).toEqual({ stopReason: 'cancelled' });
  const [{ id, state } = { id: '', state: '' }] = (await api.status('slow')).runs;
  expect(state).toBe('paused');

  await api.logged(id, 'session.idle');
  editor.prompt(sessionId, 'Use tabs.').catch(() => {});
  await api.until('the message', () => machine.calls('slow').at(-1)?.lastUserText === 'Use tabs.');
  expect(await editor.close()).toBe(0);
  machine.repository('slow').write({ go: '' });
  await api.reaches(id, 'done');
});

test('a supervisor that is away, and an unknown run, are errors with their fix', async () => {
  const away = await openEditor({ url: `http://127.0.0.1:${await testPort()}` });
  await expect(away.open('/home/dev/app')).rejects.toThrow(
    /Cannot reach the supervisor.*nothing listens there/,
  );
  await away.close();

  const editor = await openEditor();
  await expect(
    editor.prompt((await editor.open('/home/dev/app')).sessionId, '/join nothing'),
  ).rejects.toThrow(/"nothing"/);
  await editor.close();
});
