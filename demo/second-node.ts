import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { aborted } from '../platform/daemon.js';
import { packageFile } from '../platform/paths.js';
import { HalError } from '../protocol/errors.js';

const KEPT_CHARACTERS = 1000;

export interface NodePlan {
  name: string;
  dataFolder: string;
  projects: { name: string; directory: string }[];
  env: NodeJS.ProcessEnv;
}

/** An ordinary `hal-agent`, which joins the supervisor as another machine's would. */
export class SecondNode {
  private agent: ChildProcess | undefined;
  private ended: Promise<unknown> = Promise.resolve();
  private lastWords = '';

  async start(
    { name, dataFolder, projects, env }: NodePlan,
    url: string,
    stopping: AbortSignal,
  ): Promise<void> {
    stopping.throwIfAborted();
    const args = ['--local', '--supervisor', url, '--name', name, '--data-dir', dataFolder];
    const offered = projects.map((project) => `--project=${project.name}=${project.directory}`);
    const agent = fork(packageFile('dist/hal-agent.js'), [...args, ...offered], {
      env,
      execArgv: [],
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.agent = agent;
    this.ended = once(agent, 'close');
    agent.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.lastWords = (this.lastWords + text).slice(-KEPT_CHARACTERS);
    });

    // Its only message says that it has connected.
    await Promise.race([once(agent, 'message'), this.lost(), aborted(stopping)]);
    stopping.throwIfAborted();
  }

  /** Rejects when the agent has ended. */
  async lost(): Promise<never> {
    await this.ended;
    throw new HalError(
      'demo_failed',
      `Its second node has ended: ${this.lastWords.trim()}`,
      'Run the demo again.',
    );
  }

  async stop(): Promise<void> {
    this.agent?.kill('SIGTERM');
    await this.ended;
  }
}
