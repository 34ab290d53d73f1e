import { randomUUID } from 'node:crypto';
import { aborted } from '../../platform/daemon.js';
import { endProcessesByEnv } from '../../platform/processes.js';
import { HalError } from '../../protocol/errors.js';
import type { ReadyMessage } from '../../protocol/ipc.js';
import type { SpawnOptions } from './daemon-process.js';
import { type RestartPolicy, RestartingDaemon } from './restarting-daemon.js';
import type { Project } from './projects.js';
import type { StackLog } from './stack-log.js';

/** Every descendant inherits this environment variable, so that `stop` can find and end them all. */
const MARKER_VARIABLE = 'HAL_UP';

const DEFAULT_RESTART_POLICY: RestartPolicy = { firstRestartMs: 500, graceMs: 20_000 };

export type LocalSupervisor = Extract<ReadyMessage, { type: 'supervisor.ready' }>;

export interface StackOptions {
  scripts: { supervisor: string; agent: string };
  /** The daemons' whole environment. Its HAL_HOME decides where they keep their state. */
  env: NodeJS.ProcessEnv;
  configFile?: string;
  port?: number;
  projects: Project[];
  log: StackLog;
  /** Called when a restarted supervisor has another address or token than before. */
  onLoginChanged: (supervisor: LocalSupervisor) => void;
  restartPolicy?: RestartPolicy;
}

/**
 * Starts a supervisor and an agent, keeps them running while `use` runs, and then ends every process that they started.
 * If `stopping` aborts before they are ready, `use` is not called.
 */
export async function withStack(
  options: StackOptions,
  stopping: AbortSignal,
  use: (supervisor: LocalSupervisor) => Promise<void>,
): Promise<void> {
  if (stopping.aborted) return;

  const stack = new Stack(options);
  try {
    const supervisor = await Promise.race([stack.start(), aborted(stopping)]);
    if (supervisor) await use(supervisor);
  } finally {
    await stack.stop();
  }
}

class Stack {
  private readonly marker = randomUUID();
  private readonly supervisor: RestartingDaemon;
  private readonly agent: RestartingDaemon;
  private lastReady: LocalSupervisor | undefined;

  constructor(private readonly options: StackOptions) {
    const { log, restartPolicy = DEFAULT_RESTART_POLICY } = options;
    this.agent = new RestartingDaemon({ log, restartPolicy, spawnOptions: () => this.agentSpawnOptions() });
    this.supervisor = new RestartingDaemon({
      log,
      restartPolicy,
      spawnOptions: () => this.supervisorSpawnOptions(),
      onReady: (message) => this.onSupervisorReady(message),
    });
  }

  async start(): Promise<LocalSupervisor> {
    await this.supervisor.start();
    await this.agent.start();
    return this.currentSupervisor();
  }

  /** The agent stops first, so that the supervisor can still receive its last events. */
  async stop(): Promise<void> {
    await this.agent.stop();
    await this.supervisor.stop();
    await endProcessesByEnv(MARKER_VARIABLE, [this.marker]);
  }

  private supervisorSpawnOptions(): SpawnOptions {
    const { scripts, env, configFile } = this.options;
    const port = this.lastReady ? new URL(this.lastReady.url).port : this.options.port;

    const args = ['--local'];
    if (configFile) args.push('--config', configFile);
    if (port) args.push('--port', String(port));
    return { script: scripts.supervisor, args, env: { ...env, [MARKER_VARIABLE]: this.marker } };
  }

  private agentSpawnOptions(): SpawnOptions {
    const { scripts, env, projects } = this.options;
    const { url, token, secretVariables } = this.currentSupervisor();
    // Sessions inherit the agent's environment, so leave out the supervisor's secrets.
    const withoutSecrets = Object.entries(env).filter(([name]) => !secretVariables.includes(name));

    // Joined with "=", a name that starts with a dash is not taken for a flag.
    const projectFlags = projects.map(({ name, directory }) => `--project=${name}=${directory}`);
    return {
      script: scripts.agent,
      args: ['--local', '--supervisor', url, ...projectFlags],
      // The token goes in the environment, because any user of the machine can read a process's arguments.
      env: { ...Object.fromEntries(withoutSecrets), [MARKER_VARIABLE]: this.marker, HAL_TOKEN: token },
    };
  }

  private onSupervisorReady(message: ReadyMessage): void {
    if (message.type !== 'supervisor.ready') return;
    const before = this.lastReady;
    this.lastReady = message;
    if (!before || (before.url === message.url && before.token === message.token)) return;

    if (before.url !== message.url) this.options.log.warn(`The supervisor is now at ${message.url}.`);
    void this.agent.restart();
    this.options.onLoginChanged(message);
  }

  private currentSupervisor(): LocalSupervisor {
    if (!this.lastReady) throw new HalError('internal', 'hal-supervisor did not say where it listens.');
    return this.lastReady;
  }
}
