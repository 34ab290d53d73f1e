import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Logger } from '../../platform/log.js';
import { INSTALLER_PATH } from '../../protocol/commands/index.js';
import type { Tokens } from '../access/index.js';
import { parseArguments } from '../commands/index.js';
import { Installer } from './installer.js';
import { originOf } from './origin.js';

const Trade = z.object({ hostname: z.string().min(1) });

/** The installer and the agent hold no secret, and need no token. */
export function addDownloads(app: FastifyInstance, publicUrl: string | null): void {
  let installer: Installer | undefined;
  const files = (): Installer => (installer ??= new Installer());

  app.get(INSTALLER_PATH, ({ headers }, reply) =>
    reply
      .type('text/plain; charset=utf-8')
      .header('cache-control', 'no-store')
      .send(files().script(publicUrl ?? originOf(headers) ?? '')),
  );
  app.get(`${INSTALLER_PATH}/hal-agent.mjs`, (_request, reply) =>
    reply.type('text/javascript').header('cache-control', 'no-store').send(files().agent),
  );
}

/** What the installer asks: whether the node's token still works, and else for one in exchange for the invite. */
export function addInviteRoutes(app: FastifyInstance, tokens: Tokens, log: Logger): void {
  app.get(`${INSTALLER_PATH}/token`, ({ headers }, reply) => {
    tokens.admitNode(headers.authorization);
    return reply.status(204).send();
  });

  // Before the body is read, so that a stranger cannot make the supervisor parse anything.
  const onRequest = async ({ headers }: FastifyRequest): Promise<void> =>
    void tokens.invites.check(headers.authorization);

  app.post(`${INSTALLER_PATH}/token`, { onRequest }, ({ headers, body, ip }) => {
    const issued = tokens.invites.trade(headers.authorization, parseArguments(Trade, body ?? {}).hostname);
    log.info({ address: ip }, `${issued.createdBy} was traded for the token ${issued.name}.`);
    return issued;
  });
}
