import type { FastifyInstance, FastifyRequest } from 'fastify';
import * as z from 'zod';
import { AGENT_PATH, INSTALLER_PATH } from '../../protocol/commands/index.js';
import { bearerOf, parseArguments, nodeAddress } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import type { RequestGuard } from './admission/guard.js';
import type { Callers } from './callers.js';

const InviteTrade = z.object({
  hostname: z.string().min(1),
  previous: z.object({ id: z.string(), proof: z.string() }).optional(),
});

export function addInstallRoutes(
  app: FastifyInstance,
  deps: RunServices & { callers: Callers; guard: RequestGuard },
): void {
  const { settings, installer, callers, guard, tokens, audit } = deps;
  const { server } = settings.config;

  // The installer and the agent hold no secret, and need no token.
  app.get(INSTALLER_PATH, (request, reply) => {
    const route = callers.routeOf(request);
    const written = server.public_url ?? route.origin;
    const { url, pin } = written
      ? nodeAddress(written, server, deps.ownCertificate, route)
      : { url: '', pin: null };
    return reply.type('text/plain; charset=utf-8').send(installer.script(url, server.tls?.ca, pin));
  });
  app.get(AGENT_PATH, (_request, reply) => reply.type('text/javascript').send(installer.agent));

  // The installer asks whether the node's token still works, and else trades its invite for a new one.
  app.get(`${INSTALLER_PATH}/token`, async ({ headers, raw }, reply) => {
    await guard.admit(raw, () => tokens.admitNode(headers.authorization));
    return reply.status(204).send();
  });

  // Before the body is read, so that nothing is parsed for an unauthenticated client.
  const onRequest = async ({ headers, raw }: FastifyRequest): Promise<void> => {
    await guard.admit(raw, () => tokens.invites.check(headers.authorization));
  };

  app.post(`${INSTALLER_PATH}/token`, { onRequest }, ({ headers, body, raw }) => {
    const { hostname, previous } = parseArguments(InviteTrade, body ?? {});
    const succeeds =
      previous && tokens.isProven(previous, bearerOf(headers.authorization)) ? previous.id : null;
    const issued = tokens.invites.trade(headers.authorization, hostname, succeeds);
    const author = { name: issued.createdBy, surface: 'installer', address: guard.addressOf(raw) };
    audit.record(author, 'invite trade', { id: issued.id, name: issued.name });
    return issued;
  });
}
