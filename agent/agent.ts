import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { aborted } from '../platform/daemon.js';
import type { Logger } from '../platform/log.js';
import { isInside, stateFolder } from '../platform/paths.js';
import { VERSION } from '../platform/version.js';
import { pause, pollFor } from '../platform/waiting.js';
import type { AgentConfig } from '../protocol/config/agent.js';
import { DEFAULT_HARNESS } from '../protocol/harnesses.js';
import { ENDPOINT_FILE } from '../protocol/tool-calls.js';
import { type Hello, PROTOCOL_VERSION } from '../protocol/wire.js';
import { HarnessRegistry } from './harness/index.js';
import { HubLink, RequestJournal, ResourceMeter, Spool } from './link/index.js';
import { OwnershipTracker } from './repository/ownership/index.js';
import { childEnvironment, Masker, replaceEnvironment } from './secrets/index.js';
import { createServices, WORKTREES_FOLDER } from './services.js';
import { Sessions, UserSessionWatcher } from './sessions/index.js';
import { DamagedFiles } from './storage/damaged-files.js';
import { openDataFolder } from './storage/data-folder.js';
import { keepPruning } from './storage/keep-pruning.js';
import { Builds, EXIT_TO_RESTART, ownBuild, upgradeHandler } from './upgrade/index.js';

const DRAIN_EVENTS_MS = 1000;
const INTERRUPT_TURNS_MS = 6000;
const DRAIN_REQUESTS_MS = 10_000;

export interface AgentOptions {
  config: AgentConfig;
  log: Logger;
  /** Set under `halctl up`, where no job may outlive the agent. */
  endsJobsOnStop: boolean;
  /** A launcher will restart the agent, so it can be upgraded. */
  hasLauncher: boolean;
  onConnected: () => void;
}

/** Runs the agent until `stopping` aborts, or the supervisor refuses it. */
export async function runAgent(options: AgentOptions, stopping: AbortSignal): Promise<void> {
  const { config } = options;
  const { path, nodeId } = openDataFolder(config.data_dir ?? stateFolder('agent'));
  const log = options.log.child({ nodeId });
  const damaged = new DamagedFiles(path);
  damaged.listen(log);
  const ca = config.ca_file === null ? undefined : readFileSync(config.ca_file, 'utf8');
  const trust = { ca, pin: config.supervisor_pin };
  const build = ownBuild();
  const masker = new Masker({ ...process.env, ...variablesOfHarnesses(config) }, config.auth_token);
  // Replaces process.env itself, as git's hooks and filters inherit it.
  const env = replaceEnvironment(childEnvironment(process.env, config.auth_token));

  const endpointFile = join(path, ENDPOINT_FILE);
  const spool = new Spool(join(path, 'spool'), masker, log);
  const harnesses = new HarnessRegistry({ config, folder: join(path, 'harnesses'), endpointFile, env }, log);
  await harnesses.prepare();
  const isWorktree = (directory: string): boolean => isInside(join(path, WORKTREES_FOLDER), directory);
  const ownership = new OwnershipTracker(join(path, 'ignored-files'), spool, isWorktree);
  const sessions = new Sessions(join(path, 'sessions'), harnesses, { ownership, sink: spool, log });
  const userSessions = new UserSessionWatcher(config.projects, {
    harness: harnesses.get(DEFAULT_HARNESS),
    sink: spool,
    isHalSession: (id) => sessions.isHalSession(id) || harnesses.mayOwnSession(id),
  });
  const services = await createServices({
    config,
    path,
    env,
    endpointFile,
    harnesses,
    sessions,
    ownership,
    masker,
    sink: spool,
    log,
  });
  const upgrade = upgradeHandler({
    builds: new Builds(path),
    ownBuild: build,
    supervisorUrl: config.supervisor_url,
    trust,
    restart: () => void exitForUpgrade(journal, spool),
  });
  const journal: RequestJournal = new RequestJournal(
    join(path, 'journal'),
    [...services.handlers, ...(options.hasLauncher ? [upgrade] : [])],
    log,
  );
  const meter = new ResourceMeter(
    config.projects.map(({ directory }) => directory),
    path,
  );
  await meter.refreshDisk();

  const link = new HubLink(
    {
      url: config.supervisor_url,
      token: config.auth_token,
      trust,
      hello: () => ({
        ...helloOf(config, nodeId, journal.names),
        build,
        harnesses: harnesses.offers,
        open: services.openIds(),
      }),
      spool,
      masker,
      heartbeat: () => ({
        type: 'heartbeat',
        resources: meter.read(),
        harnesses: harnesses.offers,
        problems: [...harnesses.offers.flatMap(({ problem }) => problem ?? []), ...meter.problems],
        alerts: [...meter.alerts, ...damaged.alerts],
      }),
      answer: async (request) => meter.noteResult(await journal.answer(request)),
    },
    log,
  );
  spool.changes.on('full', () => sessions.interruptAll());

  // The link starts first and stops last, so that the shutdown's events reach the hub.
  const [stopLink, stopWork] = [new AbortController(), new AbortController()];
  const linked = link.run(stopLink.signal, options.onConnected);
  void userSessions.watch(stopWork.signal);
  services.start(stopWork.signal);
  void keepPruning(
    [journal, sessions, userSessions, harnesses, damaged, ...services.prunable],
    (runId) => services.openIds().includes(runId),
    log,
    stopWork.signal,
  );
  const working = Promise.all([
    harnesses.run((event, harness) => {
      if (event.kind === 'health') link.sendHeartbeat();
      sessions.receive(event, harness);
      userSessions.receive(event);
    }, stopWork.signal),
    sessions.watch(stopWork.signal),
  ]);

  try {
    await Promise.race([aborted(stopping), linked, working]);
  } finally {
    await Promise.race([sessions.interruptForShutdown(), pause(INTERRUPT_TURNS_MS)]);
    stopWork.abort();
    await Promise.all([working, services.jobs.cancel(() => options.endsJobsOnStop)]);
    sessions.afterShutdown();
  }
  await Promise.race([spool.drained(), pause(DRAIN_EVENTS_MS)]);
  stopLink.abort();
  await linked;
}

/** Leaves opencode and the jobs running. The new agent takes them over, as after a crash. */
async function exitForUpgrade(journal: RequestJournal, spool: Spool): Promise<never> {
  await pollFor(() => journal.isIdle, { timeoutMs: DRAIN_REQUESTS_MS });
  await Promise.race([spool.drained(), pause(DRAIN_EVENTS_MS)]);
  process.exit(EXIT_TO_RESTART);
}

function helloOf({ name, projects, max_runs }: AgentConfig, nodeId: string, capabilities: string[]): Hello {
  return {
    type: 'hello',
    protocol: PROTOCOL_VERSION,
    nodeId,
    name: name ?? hostname(),
    hostname: hostname(),
    version: VERSION,
    projects,
    maxRuns: max_runs,
    capabilities,
  };
}

/** Names get a prefix, as two harnesses may set one variable to different secrets. */
function variablesOfHarnesses({ harnesses }: AgentConfig): Record<string, string> {
  return Object.fromEntries(
    Object.values(harnesses).flatMap(({ env }, index) =>
      Object.entries(env).map(([name, value]) => [`H${index}_${name}`, value]),
    ),
  );
}
