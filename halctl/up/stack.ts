import { randomUUID } from 'node:crypto';
import { aborted } from '../../platform/daemon.js';
import { endMarked } from '../../platform/processes.js';
import { HalError } from '../../protocol/errors.js';
import type { LocalMessage } from '../../protocol/local.js';
import type { Launch } from './child.js';
import { type Patience, Program } from './program.js';
import type { Project } from './projects.js';
import type { StackLog } from './stack-log.js';

/** Inherited by every process that the stack starts, however far down. */
const MARK = 'HAL_UP';

const PATIENCE: Patience = { firstRestartMs: 500, graceMs: 20_000 };

export type LocalSupervisor = Extract<LocalMessage, { type: 'supervisor.ready' }>;

export interface StackPlan {
  scripts: { supervisor: string; agent: string };
  /** The programs' whole environment. Its HAL_HOME decides where they keep their state. */
  env: NodeJS.ProcessEnv;
  configFile?: string;
  port?: number;
  projects: Project[];
  log: StackLog;
  /** Called when a restarted supervisor has another address or token than before. */
  onMoved: (supervisor: LocalSupervisor) => void;
  patience?: Patience;
}

/**
 * Starts a supervisor and a node, keeps them running while `use` does, and then ends all that they started.
 * If `stopping` aborts before they are ready, `use` is not called.
 */
export async function withStack(
  plan: StackPlan,
  stopping: AbortSignal,
  use: (supervisor: LocalSupervisor) => Promise<void>,
): Promise<void> {
  if (stopping.aborted) return;

  const stack = new Stack(plan);
  try {
    const supervisor = await Promise.race([stack.start(), aborted(stopping)]);
    if (supervisor) await use(supervisor);
  } finally {
    await stack.stop();
  }
}

class Stack {
  private readonly mark = randomUUID();
  private readonly supervisor: Program;
  private readonly agent: Program;
  private announced: LocalSupervisor | undefined;

  constructor(private readonly plan: StackPlan) {
    const { log, patience = PATIENCE } = plan;
    this.agent = new Program({ log, patience, launch: () => this.agentLaunch() });
    this.supervisor = new Program({
      log,
      patience,
      launch: () => this.supervisorLaunch(),
      onReady: (message) => this.noteSupervisor(message),
    });
  }

  async start(): Promise<LocalSupervisor> {
    await this.supervisor.start();
    await this.agent.start();
    return this.currentSupervisor();
  }

  /** The agent goes first, so that the supervisor is still there to take its last events. */
  async stop(): Promise<void> {
    await this.agent.stop();
    await this.supervisor.stop();
    await endMarked(MARK, [this.mark]);
  }

  private supervisorLaunch(): Launch {
    const { scripts, env, configFile } = this.plan;
    const port = this.announced ? new URL(this.announced.url).port : this.plan.port;

    const args = ['--local'];
    if (configFile) args.push('--config', configFile);
    if (port) args.push('--port', String(port));
    return { script: scripts.supervisor, args, env: { ...env, [MARK]: this.mark } };
  }

  private agentLaunch(): Launch {
    const { scripts, env, projects } = this.plan;
    const { url, token, secretVariables } = this.currentSupervisor();
    // Sessions inherit the agent's environment.
    const harmless = Object.entries(env).filter(([name]) => !secretVariables.includes(name));

    // Joined with "=", a name that starts with a dash is not taken for a flag.
    const projectFlags = projects.map(({ name, directory }) => `--project=${name}=${directory}`);
    return {
      script: scripts.agent,
      args: ['--local', '--supervisor', url, ...projectFlags],
      // Every user of the machine can read a process's arguments, so the token is not one of them.
      env: { ...Object.fromEntries(harmless), [MARK]: this.mark, HAL_TOKEN: token },
    };
  }

  private noteSupervisor(message: LocalMessage): void {
    if (message.type !== 'supervisor.ready') return;
    const before = this.announced;
    this.announced = message;
    if (!before || (before.url === message.url && before.token === message.token)) return;

    if (before.url !== message.url) this.plan.log.warn(`The supervisor is now at ${message.url}.`);
    void this.agent.replace();
    this.plan.onMoved(message);
  }

  private currentSupervisor(): LocalSupervisor {
    if (!this.announced) throw new HalError('internal', 'hal-supervisor did not say where it listens.');
    return this.announced;
  }
}
