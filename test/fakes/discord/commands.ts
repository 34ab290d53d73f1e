// Registration of application commands, for the guild or globally.
import { Reply } from '../server.js';
import { checkCommands } from './command-rules.js';
import { apiError } from './errors.js';
import { snowflake } from './guild.js';

export function createRegistry({ ids }) {
  const commandsByScope = { guild: [], global: [] };

  function scopeOf({ applicationId, guildId }) {
    if (applicationId !== ids.application) throw apiError(404, 10002, 'Unknown Application');
    if (guildId && guildId !== ids.guild) throw apiError(403, 50001, 'Missing Access');
    return guildId ? 'guild' : 'global';
  }

  const registered = (command, { guildId }) => ({
    ...command,
    id: snowflake(),
    version: snowflake(),
    type: command.type ?? 1,
    application_id: ids.application,
    guild_id: guildId,
  });

  function overwriteCommands(params, body) {
    const scope = scopeOf(params);
    checkCommands(body);
    commandsByScope[scope] = body.map((command) => registered(command, params));
    return commandsByScope[scope];
  }

  function upsertCommand(params, body) {
    const scope = scopeOf(params);
    checkCommands(body);
    const command = registered(body, params);
    commandsByScope[scope] = [...commandsByScope[scope].filter(({ name }) => name !== body.name), command];
    return new Reply(201, command);
  }

  const commands = () => [...commandsByScope.guild, ...commandsByScope.global];

  const listCommands = (params) => commandsByScope[scopeOf(params)];

  return { commands, listCommands, overwriteCommands, upsertCommand };
}
