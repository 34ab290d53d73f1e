import { expect, test } from '@jest/globals';
import { measureDiff } from '../../../protocol/requests/index.js';
import { NodeQuestions } from './questions.js';

test.each([
  [false, 'node_offline', /^Node n1 is offline/],
  [true, 'timeout', /^Node n1 did not answer/],
])('a silent node (connected: %s) gives %s', async (connected, code, message) => {
  const hub = { isConnected: () => connected, request: () => new Promise<never>(() => {}) };
  const questions = new NodeQuestions(hub, { nameOf: (id) => id });

  const answer = questions.ask('n1', measureDiff, { project: 'app', runId: 'r1', commit: null }, 10);

  await expect(answer).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});
