import { join } from 'node:path';
import { packageFile } from '../../../platform/paths.js';
import { readRoleFiles } from '../../../platform/role-files.js';
import { HalError } from '../../../protocol/errors.js';
import { readRoles } from '../../../protocol/requests/index.js';
import { entryOf } from '../../../protocol/roles/parse.js';
import type { Role, RoleEntry, RoleFile } from '../../../protocol/roles/role.js';
import { didYouMean, matchName, oneLine } from '../../../protocol/text.js';
import type { NodeServices } from '../../nodes/index.js';
import { entriesOfPack, PackTable } from './packs.js';

const ANSWER_LIMIT_MS = 8000;

/** Finds roles: beside the config, in packs, among the built-in ones, and in a project, in that order. */
export class Roles {
  readonly packs: PackTable;
  private readonly builtIn: RoleEntry[];

  constructor(private readonly deps: NodeServices) {
    this.packs = new PackTable(deps.store);
    this.builtIn = readRoleFiles(packageFile('templates'), ['roles']).flatMap(
      (file) => entryOf({ ...file, path: join('templates', file.path) }, 'built-in') ?? [],
    );
  }

  /** Sessions can write a project's files, so a role among them never takes the place of one of the supervisor's. */
  entries(projectFiles: RoleFile[] = []): RoleEntry[] {
    const ofProject = projectFiles.flatMap((file) => entryOf(file, 'project') ?? []);
    const all = [
      ...this.besideConfig(),
      ...this.packs.all().flatMap(entriesOfPack),
      ...this.builtIn,
      ...ofProject,
    ];

    return all.flatMap((entry) => {
      const first = all.find(({ name }) => name === entry.name) ?? entry;
      if (first === entry) return entry;
      const problem = `${entry.file} is not used, as ${first.file} has the name ${entry.name} too. Rename it.`;
      return entry.origin === 'built-in' ? [] : { ...entry, role: null, problem };
    });
  }

  require(typed: string, projectFiles: RoleFile[] = []): Role {
    return roleAmong(this.entries(projectFiles), typed);
  }

  async find(typed: string, place: { nodeId: string; project: string }): Promise<Role> {
    return this.require(typed, await this.projectFilesIfNeeded([typed], place));
  }

  /** The project's role files. The node is asked only if the supervisor lacks one of `names`. */
  async projectFilesIfNeeded(
    names: string[],
    place: { nodeId: string; project: string },
  ): Promise<RoleFile[]> {
    const own = names.length === 0 ? [] : this.entries().map(({ name }) => name);
    const missing = names.find((name) => !own.includes(name));
    if (missing === undefined) return [];

    return this.filesOf(place).catch((error: unknown) => {
      const why = `The supervisor has no role "${missing}", and the project's own cannot be read. ${HalError.from(error).message}`;
      throw new HalError('unknown_role', why, didYouMean(missing, own));
    });
  }

  async filesOf({ nodeId, project }: { nodeId: string; project: string }): Promise<RoleFile[]> {
    return (await this.deps.questions.ask(nodeId, readRoles, { project }, ANSWER_LIMIT_MS)).files;
  }

  /** Read at each use, so that an edit needs no reload. */
  private besideConfig(): RoleEntry[] {
    const { configFolder } = this.deps;
    return configFolder === undefined
      ? []
      : readRoleFiles(configFolder, ['roles']).flatMap((file) => entryOf(file, 'config') ?? []);
  }
}

/** A broken file is an error, and never lets a wider role of its name through. */
export function roleAmong(entries: RoleEntry[], typed: string): Role {
  const name = matchName(
    typed,
    entries.map((entry) => entry.name),
  );
  const entry = entries.find((candidate) => candidate.name === name);
  if (entry?.role) return entry.role;
  if (entry) throw new HalError('bad_role', entry.problem ?? '');

  const usable = entries.flatMap(({ role }) => role?.name ?? []);
  const hint = [didYouMean(typed, usable), `The roles are: ${oneLine(usable.join(', '), 600)}.`];
  throw new HalError('unknown_role', `There is no role "${typed}".`, hint.filter(Boolean).join(' '));
}
