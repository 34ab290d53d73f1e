import { type Access, type Command, hasAccess } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';

/** Who gave a command. */
export interface Actor {
  name: string;
  access: Access;
  /** The projects that they may see, or null for all. */
  projects: string[] | null;
  /** Where the command came from, such as `rest`. */
  surface: string;
  /** The address by which they reached the supervisor, if they came by one. */
  origin?: string;
  /** The token that they hold. In a chat they have none. */
  tokenId?: string;
}

export type TokenHolder = Actor & { tokenId: string };

/** The supervisor itself, where it reads something in order to tell of it. */
export const HAL: Actor = { name: 'hal', access: 'operator', projects: null, surface: 'hal' };

export function requireAccess(actor: Actor, { name, access }: Command): void {
  if (!hasAccess(actor, access))
    throw new HalError('forbidden', `${name} needs ${access} access, and you have ${actor.access}.`);
}

export function maySee({ projects }: Actor, project: string): boolean {
  return projects === null || projects.includes(project);
}

/** Limits a query to an actor's projects. Bind `@visible` with `visibleTo`. */
export const VISIBLE = '(@visible IS NULL OR project IN (SELECT value FROM json_each(@visible)))';

export interface Visibility {
  visible: string | null;
}

export function visibleTo({ projects }: Actor): Visibility {
  return { visible: projects && JSON.stringify(projects) };
}
