import type { Access } from '../../../protocol/commands/index.js';
import { type ChannelsConfig, targetOf } from '../../../protocol/config/channels.js';
import type { TeamConfig } from '../../../protocol/config/teams.js';
import { HalError } from '../../../protocol/errors.js';
import type { Actor, ConfiguredTeam, Teams } from '../../core/index.js';
import { CHAT_DESCRIPTORS } from '../channels/descriptors.js';
import type { Person } from '../channels/port.js';

type Lists = Pick<TeamConfig, 'operators' | 'admins'>;

function listedAccess({ id, roles }: Person, lists: Lists[]): Access {
  const isAmong = (list: string[]): boolean => [id, ...roles].some((own) => list.includes(own));
  if (lists.some(({ admins }) => isAmong(admins))) return 'admin';
  return lists.some(({ operators }) => isAmong(operators)) ? 'operator' : 'viewer';
}

/** Decides the access and the team of a person in a chat. */
export class ChatAccess {
  constructor(
    private readonly config: ChannelsConfig,
    private readonly teams: Teams,
  ) {}

  actorOf(person: Person): Actor {
    const { chat, id, name } = person;
    const team = this.teamOf(person);
    const access = this.accessOf(person, team);

    // An unlisted person may read outside the configured channels only in a private workspace with no teams to keep
    // apart.
    const isOpenToMembers = !CHAT_DESCRIPTORS[chat].isPublic && this.teams.all().length === 0;
    if (access === 'viewer' && !isOpenToMembers && this.targetOf(person) === undefined)
      throw new HalError('forbidden', "This chat is not one of Hal's channels, and you are not listed.");

    return {
      name: name === undefined ? `${chat}:${id}` : `${name} (${chat}:${id})`,
      access,
      team: team ?? null,
      surface: chat,
    };
  }

  /** Tells a refused person which config list they need to be in. */
  hintForRefusal(person: Person, needed: Access): string {
    const team = this.teamOf(person);
    const list = needed === 'admin' || this.accessOf(person, team) === 'operator' ? 'admins' : 'operators';
    const section = team ? `teams.${team.name}` : `channels.${person.chat}`;
    const orRole = CHAT_DESCRIPTORS[person.chat].hasRoles ? ', or a role of yours,' : '';
    return `Have your id ${person.id}${orRole} added to ${section}.${list} in the supervisor's config.`;
  }

  /** Everybody acts for a team in its channel, as its members read the answers. Elsewhere, only those members do. */
  private teamOf(person: Person): ConfiguredTeam | undefined {
    const target = this.targetOf(person);
    const owner = target === undefined ? undefined : this.teams.ofTarget(target);
    if (owner || this.accessOf(person, undefined) !== 'viewer') return owner;
    return this.teams.all().find((team) => listedAccess(person, [team]) !== 'viewer');
  }

  private accessOf(person: Person, team: Lists | undefined): Access {
    const { operators = [], admins = [] } = this.config[person.chat] ?? {};
    if (person.isServerAdmin && operators.length + admins.length === 0) return 'admin';
    return listedAccess(person, [{ operators, admins }, ...(team ? [team] : [])]);
  }

  private targetOf({ chat, channel }: Person): string | undefined {
    return targetOf(this.config, chat, channel);
  }
}
