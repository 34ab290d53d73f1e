import {
  nodeInviteCommand,
  tokenCreateCommand,
  tokenListCommand,
  tokenRevokeCommand,
} from '../../protocol/commands/index.js';
import type { Tokens } from '../access/index.js';
import type { Capability } from '../capability.js';
import { handle } from '../commands/index.js';
import { addressForNodes, installLine, warningsAbout } from './install-line.js';

/** The commands that hand out tokens and invites, and take them back. */
export function createCredentials(tokens: Tokens, publicUrl: string | null): Capability {
  return {
    commands: [
      handle(tokenCreateCommand, ({ name, access }, actor) => tokens.create(name, access, actor.name)),
      handle(tokenListCommand, ({ limit, after }) => tokens.list(limit, after)),
      handle(tokenRevokeCommand, ({ id }) => tokens.revoke(id)),
      handle(nodeInviteCommand, ({ uses, project = [], expiresMinutes }, actor) => {
        const url = addressForNodes(publicUrl, actor);
        const expiresAt = new Date(Date.now() + expiresMinutes * 60_000).toISOString();
        const { id, token } = tokens.invites.create(uses, expiresAt, actor.name);
        const command = installLine(url, token, project);
        return { id, token, command, expiresAt, uses, warnings: warningsAbout(url) };
      }),
    ],
  };
}
