import { type Access, type Command, hasAccess, mayRunCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';

export interface Team {
  name: string;
  /** Names, in which `*` stands for any text. */
  projects: string[];
}

/** Who gave a command. */
export interface Actor {
  name: string;
  access: Access;
  /** They see only what is their team's. With none, they see the whole fleet. */
  team: Team | null;
  /** Where the command came from, such as `rest`. */
  surface: string;
  /** The address by which they reached the supervisor, if they came by one. */
  origin?: string;
  /** Whether their request says that a reverse proxy has passed it on. */
  isProxied?: boolean;
  /** Their IP address, if they came over HTTP. */
  address?: string;
  /** The token that they hold. In a chat they have none. */
  tokenId?: string;
}

export type TokenHolder = Actor & { tokenId: string };

export const BEYOND_TEAM = 'Ask somebody who belongs to no team.';

/** The supervisor itself, for its own reads, such as those for a notification. */
export const HAL: Actor = { name: 'hal', access: 'operator', team: null, surface: 'hal' };

export function requireAccess(actor: Actor, command: Pick<Command, 'name' | 'access' | 'fleetWide'>): void {
  const { name, access } = command;
  if (!hasAccess(actor, access))
    throw new HalError('forbidden', `${name} needs ${access} access, and you have ${actor.access}.`);
  if (!mayRunCommand(actor, command))
    throw new HalError(
      'forbidden',
      `${name} concerns the whole fleet, and you act for the team ${actor.team?.name}.`,
      BEYOND_TEAM,
    );
}
