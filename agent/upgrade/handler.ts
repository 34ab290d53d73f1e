import { get as httpGet, type IncomingMessage } from 'node:http';
import { get as httpsGet } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { timeoutSignal } from '../../platform/awake-clock.js';
import { writeAtomically } from '../../platform/files.js';
import { proxyAgentFor } from '../../platform/proxy/agents.js';
import { establishTrust, type Trust } from '../../platform/supervisor-trust.js';
import { AGENT_PATH } from '../../protocol/commands/index.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { upgradeAgent } from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import { buildOf, type Builds } from './builds.js';

const DOWNLOAD_LIMIT_MS = 120_000;

export interface UpgradeDeps {
  builds: Builds;
  ownBuild: string;
  supervisorUrl: string;
  trust: Trust;
  /** Ends this process so that its launcher starts the next. */
  restart: () => void;
}

/** The checksum arrives over the authenticated link, so the download itself need not be trusted. */
export function upgradeHandler(deps: UpgradeDeps): RequestHandler {
  const { builds, restart } = deps;

  return serve(upgradeAgent, async ({ build, upgradeId }) => {
    const { trial, failed } = builds.state;
    if (trial) return { state: 'under_way' as const, why: null };
    if (build === deps.ownBuild) return { state: 'upgraded' as const, why: null };
    if (failed?.upgradeId === upgradeId) return { state: 'rolled_back' as const, why: failed.why };

    const content = await download(deps);
    if (buildOf(content) !== build)
      throw new HalError(
        'upgrade_failed',
        `The download's SHA-256 is ${buildOf(content)}, and should be ${build}.`,
        'Something on the way, such as a cache, changes it. The node keeps the agent that it has.',
      );

    writeAtomically(builds.fileOf(build), content);
    builds.change({ trial: { build, upgradeId } });
    restart();
    return { state: 'under_way' as const, why: null };
  });
}

async function download({ supervisorUrl, trust }: UpgradeDeps): Promise<Buffer> {
  const url = supervisorUrl.replace(/^ws/, 'http') + AGENT_PATH;
  const get = url.startsWith('https:') ? httpsGet : httpGet;
  const agent = await proxyAgentFor(url);
  const signal = timeoutSignal(DOWNLOAD_LIMIT_MS);
  try {
    const tls = await establishTrust(supervisorUrl, trust, signal);
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      get(url, { ...tls, agent, signal }, resolve).on('error', reject),
    );
    const content = await buffer(response);
    if (response.statusCode !== 200) throw new Error(`it answers ${response.statusCode}`);
    return content;
  } catch (error) {
    throw new HalError(
      'upgrade_failed',
      `Cannot download ${url}: ${messageOf(error)}.`,
      'See that nodes can reach that path.',
    );
  }
}
