import type { AgentConfig } from '../../protocol/config/agent.js';
import { HalError } from '../../protocol/errors.js';
import { expandPath, resolveRealPath } from '../paths.js';
import { isVacant, resolveRepository } from '../repository.js';
import { textAt, valueAt } from './lookup.js';
import type { Problem } from './problems.js';

export interface ResolvedProjects {
  projects: AgentConfig['projects'];
  problems: Problem[];
}

/**
 * Resolves an agent's projects to their real directories. Malformed entries are left for the schema to report. If
 * `lenient`, a directory that is not a repository is accepted, and the project's environment check reports it.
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
    const clash = directory && projects.find((other) => other.directory === directory);
    if (clash) complain('directory', `leads to ${directory}, as project "${clash.name}" does. Keep one`);

    projects.push({ name, directory });
  }
  return { projects, problems };
}

/** A missing or empty directory is accepted, because provisioning may clone the project there. */
async function realDirectory(written: string | undefined, folder: string, lenient: boolean): Promise<string> {
  if (written === undefined) return '';
  const directory = expandPath(written, folder);
  return lenient || isVacant(directory) ? resolveRealPath(directory) : resolveRepository(directory);
}
