import { basename } from 'node:path';
import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { projectsCommand } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { matchName } from '../../protocol/text.js';
import type { Client } from '../client/client.js';

export type Defaults = Partial<
  Record<'project' | 'node' | 'harness' | 'role' | 'verify', string | undefined>
>;

type Projects = { name: string; nodes: string[] }[];

/** No project and no node has an empty name. */
const NONE = '';

/** Where a session's next run starts. The editor shows the project and the node as lists. */
export class Choices {
  private constructor(
    private readonly projects: Projects,
    private readonly chosen: Defaults,
  ) {}

  static async read(client: Client, defaults: Defaults, cwd: string): Promise<Choices> {
    const projects: Projects = [];
    for (let after: string | null | undefined; after !== null;) {
      const { result } = await client.call(projectsCommand, { after, limit: 1000 });
      projects.push(...result.items);
      after = result.next;
    }
    const project =
      defaults.project ??
      matchName(
        basename(cwd),
        projects.map(({ name }) => name),
      );
    return new Choices(projects, { ...defaults, project });
  }

  get forStart(): Defaults & { project: string } {
    const { project } = this.chosen;
    if (project) return { ...this.chosen, project };
    throw new HalError(
      'unknown_project',
      "No project is named as the editor's folder is.",
      'Choose one in the editor, or give `halctl acp` a --project.',
    );
  }

  get options(): SessionConfigOption[] {
    const { project = NONE, node = NONE } = this.chosen;
    const nodes = this.projects.find(({ name }) => name === project)?.nodes ?? [];
    return [
      select(
        'project',
        'Project',
        project,
        this.projects.map(({ name }) => name),
        'Choose a project',
      ),
      select('node', 'Node', node, nodes, 'Let Hal choose'),
    ];
  }

  choose(id: string, value: string): SessionConfigOption[] {
    if (id !== 'project' && id !== 'node')
      throw new HalError('bad_request', `There is no option "${id}".`, 'There are project and node.');
    if (id === 'project' && value !== this.chosen.project) this.chosen.node = undefined;
    this.chosen[id] = value === NONE ? undefined : value;
    return this.options;
  }
}

function select(
  id: string,
  name: string,
  currentValue: string,
  values: string[],
  forNone: string,
): SessionConfigOption {
  const options = [...new Set([NONE, currentValue, ...values])].map((value) => ({
    value,
    name: value || forNone,
  }));
  return { id, name, type: 'select', currentValue, options };
}
