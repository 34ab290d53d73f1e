import type { FastifyInstance, FastifyRequest } from 'fastify';
import { API_PREFIX } from '../../protocol/commands/index.js';
import { SIGN_IN_PATH } from '../../protocol/http/dashboard.js';
import type { RunServices } from '../runs/index.js';
import type { RequestGuard } from './admission/guard.js';
import type { Callers } from './callers.js';

/** These routes take no body, and anyone may call them. */
const OPTIONS = { bodyLimit: 16 };

export function addSignInRoutes(
  app: FastifyInstance,
  { callers, guard, tokens, audit }: RunServices & { callers: Callers; guard: RequestGuard },
): void {
  function record(command: string, tokenId: string, { raw }: FastifyRequest): void {
    const { name, team } = tokens.describe(tokenId);
    const author = { name, surface: 'dashboard', address: guard.addressOf(raw) };
    audit.record({ ...author, team: team === null ? null : { name: team } }, command, {});
  }

  app.post(API_PREFIX + SIGN_IN_PATH, OPTIONS, async (request, reply) => {
    const { actor, cookie } = await guard.admit(request.raw, () => callers.signIn(request));
    record('sign in', actor.tokenId, request);
    return reply.header('set-cookie', cookie).status(204).send();
  });

  app.delete(API_PREFIX + SIGN_IN_PATH, OPTIONS, (request, reply) => {
    const { tokenId, cookie } = callers.signOut(request);
    if (tokenId !== undefined) record('sign out', tokenId, request);
    return reply.header('set-cookie', cookie).status(204).send();
  });
}
