import {
  dashboardCommand,
  nodeInviteCommand,
  tokenCreateCommand,
  tokenListCommand,
  tokenRevokeCommand,
  whoamiCommand,
} from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { PAGES } from '../../protocol/http/dashboard.js';
import type { Tokens } from '../access/index.js';
import type { Capability } from '../capability.js';
import { handle } from '../commands/index.js';
import { ownAddress, installLine, warningsAbout } from './install-line.js';

/** The commands that hand out tokens, invites and sign-in links, and take them back. */
export function createCredentials(tokens: Tokens, publicUrl: string | null): Capability {
  return {
    commands: [
      handle(tokenCreateCommand, ({ name, access }, actor) => tokens.create(name, access, actor.name)),
      handle(tokenListCommand, ({ limit, after }) => tokens.list(limit, after)),
      handle(tokenRevokeCommand, ({ id }) => tokens.revoke(id)),
      handle(whoamiCommand, (_args, { name, access }) => ({ name, access })),
      handle(dashboardCommand, (_args, actor) => {
        if (actor.tokenId === undefined)
          throw new HalError('forbidden', 'Only the holder of a token can get a sign-in link.');
        const { secret, expiresAt } = tokens.signIns.issue('link', actor.tokenId);
        return {
          url: ownAddress(publicUrl, actor) + PAGES.signIn(secret),
          expiresAt: expiresAt.toISOString(),
        };
      }),
      handle(nodeInviteCommand, ({ uses, project = [], expiresMinutes }, actor) => {
        const url = ownAddress(publicUrl, actor);
        const expiresAt = new Date(Date.now() + expiresMinutes * 60_000).toISOString();
        const { id, token } = tokens.invites.create(uses, expiresAt, actor.name);
        const command = installLine(url, token, project);
        return { id, token, command, expiresAt, uses, warnings: warningsAbout(url) };
      }),
    ],
  };
}
