import { resolveRepository } from '../../platform/repository.js';
import { readRoleFiles } from '../../platform/role-files.js';
import { HalError } from '../../protocol/errors.js';
import { PROJECT_ROLE_FOLDERS, type RoleFile } from '../../protocol/roles/role.js';
import type { Workspace } from './git/index.js';

/** The node's projects, by name. */
export class Projects {
  constructor(
    private readonly configured: { name: string; directory: string }[],
    private readonly contextFolderOf: (project: string) => string,
  ) {}

  get names(): string[] {
    return this.configured.map(({ name }) => name);
  }

  /** The directory may not hold a repository yet. */
  directoryOf(project: string): string {
    const found = this.configured.find(({ name }) => name === project);
    if (!found) throw new HalError('unknown_project', `This node has no project "${project}".`);
    return found.directory;
  }

  roleFilesOf(project: string): RoleFile[] {
    return readRoleFiles(this.directoryOf(project), PROJECT_ROLE_FOLDERS);
  }

  /** As `workspaceOf`, without checking that the repository exists. */
  uncheckedWorkspaceOf(project: string): Workspace {
    return { directory: this.directoryOf(project), contextFolder: this.contextFolderOf(project) };
  }

  async workspaceOf(project: string): Promise<Workspace> {
    return {
      directory: await resolveRepository(this.directoryOf(project)),
      contextFolder: this.contextFolderOf(project),
    };
  }
}
