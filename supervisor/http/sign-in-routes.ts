import type { FastifyInstance } from 'fastify';
import type { Logger } from '../../platform/log.js';
import { API_PREFIX } from '../../protocol/commands/index.js';
import { SIGN_IN_PATH } from '../../protocol/http/dashboard.js';
import type { Callers } from './callers.js';

/** They take no body, and strangers may call them. */
const OPTIONS = { bodyLimit: 16 };

export function addSignInRoutes(app: FastifyInstance, callers: Callers, log: Logger): void {
  app.post(API_PREFIX + SIGN_IN_PATH, OPTIONS, (request, reply) => {
    const { actor, cookie } = callers.signIn(request);
    log.info({ address: request.ip }, `${actor.name} signed in to the dashboard.`);
    return reply.header('set-cookie', cookie).status(204).send();
  });

  app.delete(API_PREFIX + SIGN_IN_PATH, OPTIONS, (request, reply) =>
    reply.header('set-cookie', callers.signOut(request)).status(204).send(),
  );
}
