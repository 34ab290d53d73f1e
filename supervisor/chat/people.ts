import type { Access } from '../../protocol/commands/index.js';
import type { ChannelsConfig } from '../../protocol/config/channels.js';
import { HalError } from '../../protocol/errors.js';
import type { Actor } from '../access/index.js';
import type { Person } from '../channels/index.js';

function accessOf({ chat, id, roles, isServerAdmin }: Person, config: ChannelsConfig): Access {
  const { operators = [], admins = [] } = config[chat] ?? {};
  const isAmong = (list: string[]): boolean => [id, ...roles].some((own) => list.includes(own));

  if (isAmong(admins) || (isServerAdmin && operators.length + admins.length === 0)) return 'admin';
  return isAmong(operators) ? 'operator' : 'viewer';
}

export function actorOf(person: Person, config: ChannelsConfig): Actor {
  const { chat, id, name, channel } = person;
  const access = accessOf(person, config);
  // Anyone in the world can write to a Telegram bot, where a server or a workspace has members.
  if (
    chat === 'telegram' &&
    access === 'viewer' &&
    !Object.values(config.telegram?.channels ?? {}).includes(channel)
  )
    throw new HalError('forbidden', "This chat is not one of Hal's channels, and you are not listed.");

  return {
    name: name === undefined ? `${chat}:${id}` : `${name} (${chat}:${id})`,
    access,
    projects: null,
    surface: chat,
  };
}

/** How a person who was refused gets the next level, or the one that the command takes. */
export function hintForRefusal(person: Person, needed: Access, config: ChannelsConfig): string {
  const list = needed === 'admin' || accessOf(person, config) === 'operator' ? 'admins' : 'operators';
  const orRole = person.chat === 'discord' ? ', or a role of yours,' : '';
  return `Have your id ${person.id}${orRole} added to channels.${person.chat}.${list} in the supervisor's config.`;
}
