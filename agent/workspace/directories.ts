import { resolveRepository } from '../../platform/repository.js';
import { HalError } from '../../protocol/errors.js';

/** Gives a function from a project's name to the real path of its repository. */
export function directoryFinder(
  projects: { name: string; directory: string }[],
): (project: string) => Promise<string> {
  return async (project) => {
    const found = projects.find(({ name }) => name === project);
    if (!found) throw new HalError('unknown_project', `This node has no project "${project}".`);
    return resolveRepository(found.directory);
  };
}
