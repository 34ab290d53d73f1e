import { basename } from 'node:path';
import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { projectsCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { matchName } from '../../protocol/text.js';
import type { Client } from '../client/client.js';

export type RunDefaults = Partial<
  Record<'project' | 'node' | 'harness' | 'role' | 'verify', string | undefined>
>;

type ProjectList = { name: string; nodes: string[] }[];

/** Stands for "nothing selected". No project or node can have an empty name. */
const NONE = '';

/** The settings for an editor session's next run. The editor shows the project and the node as drop-down lists. */
export class RunOptions {
  private constructor(
    private readonly projects: ProjectList,
    private readonly selected: RunDefaults,
  ) {}

  static async load(client: Client, defaults: RunDefaults, cwd: string): Promise<RunOptions> {
    const projects: ProjectList = [];
    for (let after: string | null | undefined; after !== null;) {
      const { result } = await client.call(projectsCommand, { after, limit: 1000 });
      projects.push(...result.items);
      after = result.next;
    }
    const names = projects.map(({ name }) => name);
    const project = defaults.project ?? matchName(basename(cwd), names);
    return new RunOptions(projects, { ...defaults, project });
  }

  get startInput(): RunDefaults & { project: string } {
    const { project } = this.selected;
    if (project) return { ...this.selected, project };
    throw new HalError(
      'unknown_project',
      "No project has the same name as the editor's folder.",
      'Choose one in the editor, or give `halctl acp` a --project.',
    );
  }

  get config(): SessionConfigOption[] {
    const { project = NONE, node = NONE } = this.selected;
    const nodes = this.projects.find(({ name }) => name === project)?.nodes ?? [];
    const names = this.projects.map(({ name }) => name);
    return [
      selectOption('project', 'Project', project, names, 'Choose a project'),
      selectOption('node', 'Node', node, nodes, 'Let Hal choose'),
    ];
  }

  set(id: string, value: string): SessionConfigOption[] {
    if (id !== 'project' && id !== 'node')
      throw new HalError('bad_request', `There is no option "${id}".`, 'There are project and node.');
    if (id === 'project' && value !== this.selected.project) this.selected.node = undefined;
    this.selected[id] = value === NONE ? undefined : value;
    return this.config;
  }
}

function selectOption(
  id: string,
  name: string,
  currentValue: string,
  values: string[],
  placeholder: string,
): SessionConfigOption {
  const options = [...new Set([NONE, currentValue, ...values])].map((value) => ({
    value,
    name: value || placeholder,
  }));
  return { id, name, type: 'select', currentValue, options };
}
