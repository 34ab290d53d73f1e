import type { AgentConfig } from '../../protocol/config/agent.js';
import { HalError } from '../../protocol/errors.js';
import { expandPath, realPathOf } from '../paths.js';
import { isVacant, resolveRepository } from '../repository.js';
import { textAt, valueAt } from './lookup.js';
import type { Problem } from './problems.js';

export interface ResolvedProjects {
  projects: AgentConfig['projects'];
  problems: Problem[];
}

/**
 * Gives an agent's projects their real directories. What has the wrong shape is left to the schema.
 * If `lenient`, one that is no repository is left to that project's environment check.
 */
export async function resolveProjects(
  values: unknown,
  folder: string,
  lenient: boolean,
): Promise<ResolvedProjects> {
  const entries = valueAt(values, ['projects']);
  const projects: AgentConfig['projects'] = [];
  const problems: Problem[] = [];

  for (const [index, entry] of (Array.isArray(entries) ? entries : []).entries()) {
    const complain = (key: string, complaint: string): void => {
      problems.push({ path: ['projects', index, key], complaint });
    };

    const name = textAt(entry, ['name'])?.normalize() ?? '';
    if (name && projects.some((other) => other.name === name)) {
      complain('name', `repeats the name "${name}". Give each project its own`);
    }

    const directory = await realDirectory(textAt(entry, ['directory']), folder, lenient).catch(
      (error: unknown) => {
        complain('directory', `cannot be used. ${HalError.from(error).explanation}`);
        return '';
      },
    );
    const sharer = directory && projects.find((other) => other.directory === directory);
    if (sharer) complain('directory', `leads to ${directory}, as project "${sharer.name}" does. Keep one`);

    projects.push({ name, directory });
  }
  return { projects, problems };
}

/** A vacant one is accepted, as provisioning may clone the project there. */
async function realDirectory(written: string | undefined, folder: string, lenient: boolean): Promise<string> {
  if (written === undefined) return '';
  const directory = expandPath(written, folder);
  return lenient || isVacant(directory) ? realPathOf(directory) : resolveRepository(directory);
}
