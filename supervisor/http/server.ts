import Fastify from 'fastify';
import type { FastifyInstance } from 'fastify';
import type { Logger } from '../../platform/log.js';
import { API_PREFIX } from '../../protocol/commands/index.js';
import { codeOf, HalError, messageOf } from '../../protocol/errors.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import type { Dispatcher, DownloadHandler } from '../core/index.js';
import type { RunServices } from '../runs/index.js';
import { RequestGuard } from './admission/guard.js';
import { RateLimited } from './admission/refusals.js';
import { readBodiesAsJson } from './bodies.js';
import { Callers } from './callers.js';
import { addCommandRoutes } from './command-routes.js';
import { addDashboard } from './dashboard.js';
import { addDownloads } from './downloads.js';
import { addEventStream, type EventSource } from './event-stream.js';
import { addInstallRoutes } from './install-routes.js';
import { refuseClient } from './listen.js';
import { acceptNodes } from './node-sockets.js';
import { describeApi } from './openapi.js';
import { addSignInRoutes } from './sign-in-routes.js';
import { createTransport } from './transport.js';

/** A load balancer or an orchestrator asks these in plain text, and with no token. */
const HEALTH_PATHS = ['/healthz', '/readyz'];

export interface HttpDeps extends RunServices {
  dispatcher: Dispatcher;
  downloads: DownloadHandler[];
  /** The parts that do not work at present. */
  failingParts: () => string[];
}

/** REST, the event stream, the dashboard, the installer and the nodes' WebSockets, on one port. */
export function buildHttpServer(deps: HttpDeps): FastifyInstance {
  const { settings, tokens, dispatcher, reader, runs, ownCertificate, log } = deps;
  const eventSource: EventSource = (filter, actor, signal) =>
    reader.follow(runs.lookup.eventFilter(filter, actor), actor, signal);
  const { server } = settings.config;
  const guard = new RequestGuard(server, server.tls !== null || ownCertificate !== undefined, log);
  const callers = new Callers(tokens, guard, server);
  const app = Fastify({
    serverFactory: (listener) => createTransport(server, ownCertificate, listener),
    clientErrorHandler: refuseClient,
    bodyLimit: MAX_FRAME_BYTES,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 2000 },
  });

  app.server.on('connection', (socket) => guard.unauthenticated.add(socket));
  app.addHook('onRequest', async ({ raw, routeOptions }) => {
    if (!HEALTH_PATHS.includes(routeOptions.url ?? '')) guard.refusePlainText(raw);
  });
  app.addHook('preParsing', async ({ raw }) => guard.countIfUnauthenticated(raw));
  readBodiesAsJson(app);
  answerFailures(app, log);

  addDashboard(app);
  addHealthRoutes(app, deps);
  addSignInRoutes(app, { ...deps, callers, guard });
  addInstallRoutes(app, { ...deps, callers, guard });
  acceptNodes(app.server, { ...deps, guard });

  void app.register(async (guarded) => {
    // Before the body is read, so that nothing is parsed for an unauthenticated client.
    guarded.addHook('onRequest', async (request) =>
      guard.countFor(await guard.admit(request.raw, () => callers.actorOf(request)), request.raw),
    );
    addDownloads(guarded, callers, deps);
    await guarded.register(
      async (api) => {
        api.get('/openapi.json', describeApi);
        addCommandRoutes(api, callers, dispatcher);
        addEventStream(api, callers, eventSource);
      },
      { prefix: API_PREFIX },
    );
  });
  return app;
}

/** They need no token, and so name what fails but not why. */
function addHealthRoutes(app: FastifyInstance, { failingParts }: HttpDeps): void {
  app.get('/healthz', () => ({ status: 'ok' }));
  app.get('/readyz', (_request, reply) => {
    const failing = failingParts();
    return failing.length === 0
      ? { status: 'ready', failing }
      : reply.status(503).send({ status: 'not_ready', failing });
  });
}

function answerFailures(app: FastifyInstance, log: Logger): void {
  app.setErrorHandler((thrown, request, reply) => {
    const error = explain(thrown);
    if (error.code === 'internal')
      log.error({ err: thrown }, `${request.method} ${request.routeOptions.url} failed.`);
    if (error instanceof RateLimited) void reply.header('retry-after', error.retryAfterSec);
    return reply.status(error.status).send({ error: error.toBody() });
  });
  app.setNotFoundHandler(({ method, url }) => {
    throw new HalError('unknown_route', `There is no route ${method} ${url.split('?')[0]}.`);
  });
}

function explain(thrown: unknown): HalError {
  const code = codeOf(thrown) ?? '';
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE')
    return new HalError('too_large', 'The body is larger than 1 MiB.');
  return code.startsWith('FST_ERR_CTP')
    ? new HalError('bad_request', `${messageOf(thrown)}.`)
    : HalError.from(thrown);
}
