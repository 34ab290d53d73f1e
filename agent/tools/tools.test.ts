import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { writeRecord } from '../../platform/files.js';
import { silentLog } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { placeholderHarness } from '../harness/placeholder.js';
import { SessionHooks } from '../harness/plugin-runtime/session-hooks.js';
import { Sessions } from '../sessions/index.js';
import { serveTools } from './index.js';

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
