import {
  type Pack,
  packName,
  roleAddCommand,
  roleListCommand,
  roleRemoveCommand,
  roleShowCommand,
  roleUploadCommand,
} from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import type { RoleFile } from '../../../protocol/roles/role.js';
import { type Actor, type CommandHandler, handle, prepareThenHandle, pageWithin } from '../../core/index.js';
import { entriesOfPack, originOf } from './packs.js';
import type { Roles } from './roles.js';
import { fetchPack, pinByDigest, type PinnedFiles } from './sources.js';

interface Choices {
  source: string;
  name?: string | undefined;
  confirm?: string | undefined;
}

interface Projects {
  lookup: { project(typed: string, actor: Actor): string };
  placement: { place(project: string, node: undefined): { id: string } };
}

export function roleHandlers(roles: Roles, { lookup, placement }: Projects): CommandHandler[] {
  /** From the node on which a run of the project would start. */
  async function filesOf(typed: string | undefined, actor: Actor): Promise<RoleFile[]> {
    if (typed === undefined) return [];
    const project = lookup.project(typed, actor);
    return roles.filesOf({ project, nodeId: placement.place(project, undefined).id });
  }

  function add({ source, name = nameFrom(source), confirm }: Choices, { pin, files }: PinnedFiles): Pack {
    const pack = { name, source, pin, files };
    const entries = entriesOfPack(pack);
    if (!entries.some(({ role }) => role))
      throw new HalError(
        'bad_role',
        `${source} holds no role. ${entries[0]?.problem ?? 'It has no Markdown file.'}`,
      );
    if (confirm !== undefined && !pin.startsWith(confirm))
      throw new HalError(
        'pack_changed',
        `${source} is at ${shortCommit(pin)}, not at ${shortCommit(confirm)}.`,
      );

    const earlier = roles.packs.all().find((other) => other.name === name);
    const broken = entries.flatMap((entry) => (entry.role ? [] : entry.name));
    if (confirm !== undefined)
      roles.packs.save({ ...pack, files: files.filter((file) => !broken.includes(`${name}/${file.name}`)) });
    return {
      name,
      source,
      pin,
      installed: confirm !== undefined,
      replaces: earlier ? originOf(earlier) : null,
      roles: entries,
    };
  }

  return [
    prepareThenHandle(roleListCommand, async ({ project, ...page }, actor) => {
      const files = await filesOf(project, actor);
      return () =>
        pageWithin(
          roles.entries(files).toSorted((a, b) => a.name.localeCompare(b.name)),
          page,
        );
    }),

    prepareThenHandle(roleShowCommand, async ({ name, project }, actor) => {
      const files = await filesOf(project, actor);
      return () => roles.require(name, files);
    }),

    prepareThenHandle(roleAddCommand, async ({ ref, ...choices }) => {
      const fetched = await fetchPack(choices.source, ref);
      return () => add(choices, fetched);
    }),

    handle(roleUploadCommand, ({ files, ...choices }) => add(choices, pinByDigest(files))),

    handle(roleRemoveCommand, ({ pack: name }) => {
      const names = roles.packs.all().map((pack) => pack.name);
      if (!names.includes(name))
        throw new HalError(
          'unknown_role',
          `There is no pack "${name}".`,
          names.length > 0 ? `The packs are: ${names.join(', ')}.` : 'None is installed.',
        );
      roles.packs.remove(name);
      return { name };
    }),
  ];
}

function nameFrom(source: string): string {
  const name = source.replace(/\/*(\.git)?\/*$/, '').replace(/^.*[/:]/, '');
  if (packName.safeParse(name).success) return name;
  throw new HalError('bad_request', `"${name}" cannot be the name of a pack.`, 'Give one with --name.');
}
