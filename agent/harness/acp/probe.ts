// Short-lived processes of an ACP agent, which only find out what it has to offer.

import { randomUUID } from 'node:crypto';
import type { HarnessOffer } from '../../../protocol/harnesses.js';
import { shorten } from '../../../protocol/text.js';
import { choiceOf, valueOfModel } from './choices.js';
import { dialectOf } from './dialects.js';
import { refusalOf } from './errors.js';
import { OPEN_TIMEOUT_MS } from './line.js';
import { HarnessProcess, type Handlers } from './process.js';
import type { AcpSettings } from './settings.js';

const DEAF: Handlers = {
  onUpdate: () => {},
  onPermission: async () => ({ outcome: { outcome: 'cancelled' } }),
  onQuestion: async () => ({ action: 'cancel' }),
};

function start(settings: AcpSettings, directory: string): ReturnType<typeof HarnessProcess.start> {
  return HarnessProcess.start(
    settings,
    { sessionId: `probe-${randomUUID()}`, directory, variables: {} },
    DEAF,
  );
}

export async function probe(settings: AcpSettings): Promise<Omit<HarnessOffer, 'name'>> {
  const [process, greeting] = await start(settings, settings.folder);
  await process.end();
  const version = greeting.agentInfo?.version;
  return {
    version: version ? shorten(version, 100) : null,
    problem: null,
    capabilities: dialectOf(greeting).capabilities,
  };
}

/** Gives those that are missing. An agent lists its models only in a session. */
export async function probeModels(
  settings: AcpSettings,
  directory: string,
  wanted: string[],
): Promise<string[]> {
  const [process] = await start(settings, directory);
  try {
    const choices = await process.within(OPEN_TIMEOUT_MS, () =>
      process.call((agent) => agent.request('session/new', { cwd: directory, mcpServers: [] })),
    );
    return wanted.filter((model) => valueOfModel(choiceOf(choices, 'model'), model) === undefined);
  } catch (error) {
    throw refusalOf(settings.name, error);
  } finally {
    await process.end();
  }
}
