import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { packageFile } from '../../platform/paths.js';
import { byPrompt, REPORT_DONE, shell } from '../support/model.js';
import { Stack } from '../support/stack.js';
import { gate } from '../support/until.js';

let stack: Stack;

beforeAll(async () => {
  stack = await Stack.prepare({
    projects: { app: {} },
    agent: { opencode_bin: packageFile('test/fixtures/opencode/behind-proxy.mjs') },
  });
  Object.assign(stack.machine.env, {
    REAL_OPENCODE: packageFile('node_modules/.bin/opencode'),
    CUT_STREAM: stack.machine.path('cut'),
  });
  await stack.startAll();
});
afterAll(() => stack.destroy());

test("a turn that ends while opencode's event stream is cut is reported once, with all that it did", async () => {
  const { machine, api } = stack;
  const cut = gate();
  machine.teach('app', (call) =>
    cut.opened.then(() => byPrompt([shell('touch unseen')], [REPORT_DONE])(call)),
  );
  const { id } = await api.start('app');
  await api.until(
    'the first call',
    async () => machine.calls('app').length === 1 && (await api.run(id)).sessionId,
  );

  const marker = machine.writeJson('cut', true);
  cut.open();
  await api.logged(id, 'session.idle');
  rmSync(marker);

  await api.reaches(id, 'done');
  const turn = ['tool.execute.after', 'session.usage', 'session.usage', 'session.idle'];
  expect(await api.eventTypes(id, /tool|usage|idle/)).toEqual([...turn, ...turn]);
  expect(machine.calls('app')).toHaveLength(4);
});
