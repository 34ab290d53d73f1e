import type { Program } from './program.js';
import type { Repository } from './repository.js';
import { type Stack, TOKEN } from './stack.js';

/** A project's remote, which takes pushes to any branch. */
export function remoteOf({ machine }: Stack, project: string, files?: Record<string, string>) {
  const remote = machine.repository(project, files);
  remote.git('config', 'receive.denyCurrentBranch', 'ignore');
  return remote;
}

/** One more node on the test's machine, with its own agent, home, opencode and clones. */
export class TestNode {
  agent!: Program;
  private readonly clones: Map<string, Repository>;

  constructor(
    private readonly stack: Stack,
    readonly name: string,
    projects: string[],
    private readonly config: object = {},
  ) {
    const cloneOf = (project: string) => remoteOf(stack, project).cloneTo(stack.machine.path(name, project));
    this.clones = new Map(projects.map((project) => [project, cloneOf(project)]));
  }

  clone(project: string) {
    const clone = this.clones.get(project);
    if (!clone) throw new Error(`${this.name} has no ${project}.`);
    return clone;
  }

  async start(env: NodeJS.ProcessEnv = {}) {
    const { machine, api } = this.stack;
    const file = machine.writeJson(`${this.name}/agent.config.json`, {
      supervisor_url: api.url,
      auth_token: TOKEN,
      name: this.name,
      data_dir: 'data',
      projects: [...this.clones].map(([name, { directory }]) => ({ name, directory })),
      ...this.config,
    });
    this.agent = machine.launch('hal-agent', ['--config', file], {
      ...machine.home(`${this.name}/home`),
      ...env,
    });
    await this.agent.says(/Connected to|hal-agent: /);
  }
}
