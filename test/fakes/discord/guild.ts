// The one guild: its ids, people, roles and permissions.

export const DISCORD_IDS = Object.freeze({
  application: '100000000000000001',
  guild: '200000000000000001',
  channel: '300000000000000001',
  otherChannel: '300000000000000002',
  user: '400000000000000001',
  otherUser: '400000000000000002',
  role: '500000000000000001',
  otherRole: '500000000000000002',
  adminRole: '500000000000000003',
});

export type DiscordIds = Record<keyof typeof DISCORD_IDS, string>;

/** View channel, send, embed, attach, read history, use commands, start public threads, send in threads. */
export const PERMISSIONS = String(
  [10n, 11n, 14n, 15n, 16n, 31n, 35n, 38n].reduce((sum, bit) => sum | (1n << bit), 0n),
);
const ADMINISTRATOR = String(1n << 3n);
const EVERY_PERMISSION = String((1n << 51n) - 1n);
const DISCORD_EPOCH_MS = 1420070400000n;

let counter = 0n;
export const snowflake = () => String(((BigInt(Date.now()) - DISCORD_EPOCH_MS) << 22n) + counter++);
export const now = () => new Date().toISOString();

export const userOf = (id) => ({
  id,
  username: `user${id.slice(-4)}`,
  discriminator: '0',
  global_name: null,
  avatar: null,
});
export const botOf = (ids: DiscordIds) => ({ ...userOf(ids.application), username: 'hal', bot: true });
export const memberOf = (user, roles) => ({
  user,
  roles,
  joined_at: now(),
  deaf: false,
  mute: false,
  flags: 0,
});

/** An interaction carries the member's computed permissions, and an administrator has them all. */
export const permissionsOf = (ids: DiscordIds, roles: string[]) =>
  roles.includes(ids.adminRole) ? EVERY_PERMISSION : PERMISSIONS;

/** A typed message carries only role ids: the client works out permissions from the roles given here. */
export function guildOf(ids: DiscordIds, channels) {
  const roles = [
    [ids.guild, '@everyone', PERMISSIONS],
    [ids.role, 'operators', PERMISSIONS],
    [ids.otherRole, 'visitors', PERMISSIONS],
    [ids.adminRole, 'admins', ADMINISTRATOR],
  ];
  const colors = { primary_color: 0, secondary_color: null, tertiary_color: null };
  return {
    id: ids.guild,
    name: 'Test guild',
    owner_id: '400000000000000099',
    unavailable: false,
    joined_at: now(),
    member_count: 3,
    features: [],
    emojis: [],
    stickers: [],
    roles: roles.map(([id, name, permissions], position) => ({
      id,
      name,
      position,
      color: 0,
      colors,
      permissions,
    })),
    members: [memberOf(botOf(ids), [])],
    channels: channels.textChannels(),
    threads: channels.threads().filter((thread) => !thread.thread_metadata.archived),
  };
}
