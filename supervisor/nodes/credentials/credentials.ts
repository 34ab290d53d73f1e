import { pinOf, readCertificates } from '../../../platform/certificates.js';
import {
  dashboardCommand,
  nodeInviteCommand,
  tokenCreateCommand,
  tokenListCommand,
  tokenRevokeCommand,
  whoamiCommand,
} from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { PAGES } from '../../../protocol/http/dashboard.js';
import { didYouMean } from '../../../protocol/text.js';
import {
  type Actor,
  BEYOND_TEAM,
  type Capability,
  type CoreServices,
  handle,
  linkAddress,
  nodeAddress,
  on,
  settingsReloaded,
} from '../../core/index.js';
import { requireNode } from '../fleet/names.js';
import type { NodeTable } from '../fleet/table.js';
import { installLine, ownAddress, warningsAbout } from './install-line.js';

/** The commands that hand out tokens, invites and sign-in links, and take them back. */
export function createCredentials({
  tokens,
  settings,
  teams,
  nodes,
  store,
  ownCertificate,
}: CoreServices & { nodes: NodeTable }): Capability {
  const { server } = settings.config;
  const { public_url, tls } = server;

  /** The same refusal for another team as for none, so that it tells of no other. */
  function teamFor(typed: string | undefined, { team: own }: Actor): string | null {
    if (own && typed !== undefined && typed !== own.name)
      throw new HalError('forbidden', `You can make tokens only for the team ${own.name}.`, BEYOND_TEAM);
    if (typed === undefined || teams.named(typed)) return typed ?? own?.name ?? null;

    const known = teams.all().map(({ name }) => name);
    throw new HalError('unknown_team', `There is no team "${typed}".`, didYouMean(typed, known));
  }

  const create = handle(tokenCreateCommand, ({ name, access, team, node }, actor) => {
    if (node !== undefined && access !== 'node')
      throw new HalError('bad_request', 'Only a node token can be for a node.', 'Give it node access.');
    if (access === 'node' && actor.team)
      throw new HalError('forbidden', 'Nodes belong to the fleet, and so do their tokens.', BEYOND_TEAM);

    const nodeId = node === undefined ? null : requireNode(node, nodes.list()).id;
    const token = tokens.create(name, access, actor.name, { team: teamFor(team, actor), nodeId });
    const address = public_url ?? actor.origin;
    const isBehindProxy =
      address?.startsWith('https:') && !nodeAddress(address, server, ownCertificate, actor).pin;
    return { ...token, pin: ownCertificate && !isBehindProxy ? ownCertificate.pin : null };
  });

  const dashboard = handle(dashboardCommand, (_args, actor) => {
    if (actor.tokenId === undefined)
      throw new HalError('forbidden', 'Only the holder of a token can get a sign-in link.');

    const { secret, expiresAt } = tokens.signIns.issue('link', actor.tokenId);
    const url = linkAddress(ownAddress(public_url, actor), server, ownCertificate);
    return { url: url + PAGES.signIn(secret), expiresAt: expiresAt.toISOString() };
  });

  const invite = handle(nodeInviteCommand, ({ uses, project = [], team, expiresMinutes }, actor) => {
    const { url, pin } = nodeAddress(ownAddress(public_url, actor), server, ownCertificate, actor);
    const expiresAt = new Date(Date.now() + expiresMinutes * 60_000).toISOString();
    const { id, token } = tokens.invites.create(uses, expiresAt, actor.name, teamFor(team, actor));
    const [privatelySigned] = tls?.ca === undefined ? [] : readCertificates(tls.cert);
    const command = installLine(url, token, project, privatelySigned ? pinOf(privatelySigned) : pin);
    return { id, token, command, expiresAt, uses, warnings: warningsAbout(url) };
  });

  return {
    hookHandlers: [
      on(settingsReloaded, (changed) => {
        if (changed.includes('teams')) store.afterCommit(() => tokens.closeTeamsConnections());
      }),
    ],

    // Links that were spent, and browsers that were signed out, would be good again.
    restored: () => tokens.signIns.endAll(),
    commands: [
      create,
      dashboard,
      invite,
      handle(tokenListCommand, ({ limit, after }, { team }) => tokens.list(limit, after, team?.name)),
      handle(tokenRevokeCommand, ({ id }, { team }) => tokens.revoke(id, team?.name)),
      handle(whoamiCommand, (_args, { name, access, team }) => ({ name, access, team: team?.name ?? null })),
    ],
  };
}
