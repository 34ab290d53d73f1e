// Starts an ACP agent briefly, to read its version, capabilities and models.

import { randomUUID } from 'node:crypto';
import type { HarnessInfo } from '../../../protocol/harnesses.js';
import { shorten } from '../../../protocol/text.js';
import { OPEN_TIMEOUT_MS } from './client.js';
import { dialectOf } from './dialects.js';
import { openSessionError } from './errors.js';
import { type AcpHandlers, AcpProcess } from './process.js';
import { selectOptionOf, valueOfModel } from './session-options.js';
import type { AcpSettings } from './settings.js';

const NOOP_HANDLERS: AcpHandlers = {
  onUpdate: () => {},
  onRawMessage: () => {},
  onPermission: async () => ({ outcome: { outcome: 'cancelled' } }),
  onQuestion: async () => ({ action: 'cancel' }),
};

function start(settings: AcpSettings, directory: string): ReturnType<typeof AcpProcess.start> {
  return AcpProcess.start(
    settings,
    { sessionId: `probe-${randomUUID()}`, directory, variables: {} },
    NOOP_HANDLERS,
  );
}

export async function probe(settings: AcpSettings): Promise<Omit<HarnessInfo, 'name'>> {
  const [process, handshake] = await start(settings, settings.folder);
  await process.end();
  const version = handshake.agentInfo?.version;
  return {
    version: version ? shorten(version, 100) : null,
    problem: null,
    capabilities: dialectOf(handshake).capabilities,
  };
}

/** Returns the wanted models that are missing. An ACP agent lists its models only in a session. */
export async function probeModels(
  settings: AcpSettings,
  directory: string,
  wanted: string[],
): Promise<string[]> {
  const [process] = await start(settings, directory);
  try {
    const choices = await process.withTimeout(OPEN_TIMEOUT_MS, () =>
      process.call((agent) => agent.request('session/new', { cwd: directory, mcpServers: [] })),
    );
    return wanted.filter((model) => valueOfModel(selectOptionOf(choices, 'model'), model) === undefined);
  } catch (error) {
    throw openSessionError(settings.name, error);
  } finally {
    await process.end();
  }
}
