import type { FastifyInstance, FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { Installer } from '../../platform/installer.js';
import { AGENT_PATH, INSTALLER_PATH } from '../../protocol/commands/index.js';
import { type Audit, bearerOf, parseArguments, type Settings, type Tokens } from '../core/index.js';
import type { RequestGuard } from './admission/guard.js';
import type { Callers } from './callers.js';

const Trade = z.object({
  hostname: z.string().min(1),
  previous: z.object({ id: z.string(), proof: z.string() }).optional(),
});

interface InstallDeps {
  settings: Settings;
  installer: Installer;
  callers: Callers;
  guard: RequestGuard;
  tokens: Tokens;
  audit: Audit;
}

export function addInstallRoutes(app: FastifyInstance, deps: InstallDeps): void {
  addFiles(app, deps);
  addTokenRoutes(app, deps);
}

/** The installer and the agent hold no secret, and need no token. */
function addFiles(app: FastifyInstance, { settings, installer, callers }: InstallDeps): void {
  const { public_url, tls } = settings.config.server;

  app.get(INSTALLER_PATH, (request, reply) =>
    reply
      .type('text/plain; charset=utf-8')
      .send(installer.script(public_url ?? callers.originOf(request) ?? '', tls?.ca)),
  );
  app.get(AGENT_PATH, (_request, reply) => reply.type('text/javascript').send(installer.agent));
}

/** What the installer asks: whether the node's token still works, and else for one in exchange for the invite. */
function addTokenRoutes(app: FastifyInstance, { guard, tokens, audit }: InstallDeps): void {
  app.get(`${INSTALLER_PATH}/token`, async ({ headers, raw }, reply) => {
    await guard.admit(raw, () => tokens.admitNode(headers.authorization));
    return reply.status(204).send();
  });

  // Before the body is read, so that a stranger cannot make the supervisor parse anything.
  const onRequest = async ({ headers, raw }: FastifyRequest): Promise<void> => {
    await guard.admit(raw, () => tokens.invites.check(headers.authorization));
  };

  app.post(`${INSTALLER_PATH}/token`, { onRequest }, ({ headers, body, raw }) => {
    const { hostname, previous } = parseArguments(Trade, body ?? {});
    const succeeds =
      previous && tokens.isProven(previous, bearerOf(headers.authorization)) ? previous.id : null;
    const issued = tokens.invites.trade(headers.authorization, hostname, succeeds);
    const author = { name: issued.createdBy, surface: 'installer', address: guard.addressOf(raw) };
    audit.record(author, 'invite trade', { id: issued.id, name: issued.name });
    return issued;
  });
}
