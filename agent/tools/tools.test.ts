import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { writeRecord } from '../../platform/files.js';
import { silentLog } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { placeholderHarness } from '../harness/placeholder.js';
import { SessionHooks } from '../harness/plugin-runtime/session-hooks.js';
import { Sessions } from '../sessions/index.js';
import { serveTools } from './index.js';
import { answerCalls } from './tools.js';

const newFolder = scratchFolders();

test("a session whose record is gone may call neither a tool nor its model, and a person's may", async () => {
  const endpointFile = join(newFolder(), 'tools.json');
  const published = { lost: { runId: 'r1', directory: '/app' } };
  writeRecord(endpointFile, {
    port: 0,
    token: '',
    directories: {},
    roleInstructions: {},
    sessions: published,
  });
  const parentOf = async (id: string) => (id === 'subagent' ? 'lost' : null);
  const harnesses = { get: () => ({ ...placeholderHarness('opencode'), parentOf }) };
  async function startAgent() {
    const sessions = new Sessions(newFolder(), harnesses, { log: silentLog });
    await serveTools(endpointFile, { sessions, harnesses });
    return sessions;
  }
  await startAgent();
  const sessions = await startAgent();

  const plugin = new SessionHooks({ harness: 'opencode', endpointFile, anchorFolder: '', tools: [] }, '/app');
  const callTool = (sessionId: string) =>
    plugin.authorize('bash', { command: 'ls' }, { sessionId, callId: 'c1' });
  expect(plugin.policy?.guarded).toBe(true);
  for (const id of ['lost', 'subagent']) {
    await expect(callTool(id)).rejects.toThrow('Hal has ended this session');
    await expect(plugin.admitModelCall(id, {})).rejects.toThrow('Hal has ended this session');
  }
  await callTool('persons');
  await plugin.admitModelCall('persons', {});

  await sessions.stopAllOf('r1');
  expect(plugin.policy).toBeUndefined();
});

test.each([
  { guardsTools: true, looks: 1 },
  { guardsTools: false, looks: 0 },
])(
  "edits before a tool call count as the person's only if the harness announces every call: $guardsTools",
  async ({ guardsTools, looks }) => {
    const session = {
      record: { runId: 'r1' },
      interruption: { guard: (work) => work() },
      asks: { authorize: jest.fn() },
      files: { beforeToolCall: jest.fn() },
    };
    const answer = answerCalls({
      sessions: { findOwner: async () => session },
      checkoutWatcher: { check: () => null },
      harnesses: { get: () => ({ offer: { capabilities: { guardsTools } } }) },
    });

    await answer({ kind: 'authorize', harness: 'acp', sessionId: 's1', callId: 'c1' });

    expect(session.asks.authorize).toHaveBeenCalledTimes(1);
    expect(session.files.beforeToolCall).toHaveBeenCalledTimes(looks);
  },
);
