import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { Stack } from '../support/stack.js';
import { firstEnv, OPENCODE_2, secondEnv, SUBJECTS } from './subjects.js';

const PLUGIN = packageFile('test/fixtures/harnesses/continuing');
const subjects = [SUBJECTS.first, SUBJECTS.second];

let stack: Stack;

beforeAll(async () => {
  const auto_intervention = { resume_on_idle: { idle_threshold_minutes: 0.03 } };
  const projects = Object.fromEntries(subjects.map(({ name }) => [name, { harness: name }]));
  stack = await Stack.prepare({ projects, config: { auto_intervention } });
  const { machine } = stack;
  Object.assign(machine.env, firstEnv(machine, 'home', { plugin: [`file://${PLUGIN}/index.mjs`] }));
  const harnesses = {
    second: { opencode: OPENCODE_2, env: secondEnv(machine, 'second-home', [{ package: PLUGIN }]) },
  };
  await Promise.all([stack.startSupervisor(), stack.startAgent({ agent: { harnesses } })]);
});
afterAll(() => stack.destroy());

async function promptAsPerson(harness: string, sessionId: string | null) {
  const { machine } = stack;
  const { url, password } = JSON.parse(
    readFileSync(machine.path('hal/agent/harnesses', harness, 'process.json'), 'utf8'),
  ).details;
  const [path, body] =
    harness === 'second'
      ? [`/api/session/${sessionId}/prompt`, { text: 'More.' }]
      : [
          `/session/${sessionId}/prompt_async?directory=${machine.repository(harness).directory}`,
          { parts: [{ type: 'text', text: 'More.' }] },
        ];
  const headers = {
    authorization: `Basic ${btoa(`opencode:${password}`)}`,
    'content-type': 'application/json',
  };
  expect((await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).ok).toBe(true);
}

describe.each(subjects)('under a plugin that continues each session of $title', ({ name }) => {
  test('Hal adds no prompt of its own, and a pause, a budget and a kill each hold', async () => {
    const { machine, api } = stack;
    const calls = () => machine.calls(name);
    let step: object = { delayMs: 500 };
    machine.teach(name, () => ({ text: 'That is all for now.', ...step }));
    const { id } = await api.start(name, { budgetUsd: 1 });
    const asks = async () => (await api.events({ run: id, type: 'allowance.asked' })).length;

    // Together they take longer than the idle threshold.
    await api.until('the plugin to go on', () => calls().length >= 5);
    expect(new Set(calls().at(-1)?.userTexts.slice(1))).toEqual(new Set(['Keep going.']));

    step = { hang: true };
    await api.until('a call that hangs', () =>
      machine.modelLog.some((call) => call.step && 'hang' in call.step && calls().includes(call)),
    );
    const beforePause = calls().length;
    await api.steer('pause', id);
    await api.until("the plugin's call to wait", async () => (await asks()) > 0);
    expect([calls().length, (await api.run(id)).state]).toEqual([beforePause, 'paused']);

    step = { usage: { input: 100_000 } };
    const asksInPause = await asks();
    await api.steer('resume', id);
    await api.reaches(id, 'waiting', 'budget');
    await api.until("the plugin's call to wait again", async () => (await asks()) > asksInPause);
    expect(calls().length - beforePause).toBe(4);

    await api.steer('kill', id);
    await api.logged(id, 'session.ended');
    const prompts = async () => (await api.call('GET', `/sessions/${id}/transcript`)).body.total;
    const atKill = await prompts();
    // An interrupt can swallow the plugin's prompt, which then would not try again.
    await promptAsPerson(name, (await api.run(id)).sessionId);
    await api.until('the plugin to try again and again', async () => (await prompts()) >= atKill + 3);
    expect(calls().length - beforePause).toBe(4);
    expect(await api.eventTypes(id, /run.resumed/)).toEqual([]);
  });
});
