import type { FastifyInstance } from 'fastify';
import { chatGroup } from './chat/index.js';
import { checksGroup } from './checks/index.js';
import {
  type Capabilities,
  type Capability,
  combine,
  coreGroup,
  type Dispatch,
  Dispatcher,
  on,
  settingsReloaded,
  type SupervisorDeps,
} from './core/index.js';
import { costGroup } from './cost/index.js';
import { buildHttpServer, reloadCertificate } from './http/index.js';
import { nodesGroup } from './nodes/index.js';
import { opsGroup } from './ops/index.js';
import { orchestrationGroup } from './orchestration/index.js';
import { reportsGroup } from './reports/index.js';
import { type RunServices, runsGroup } from './runs/index.js';

export interface Assembly {
  app: FastifyInstance;
  /** All capabilities as one. */
  whole: Required<Capability>;
  services: RunServices;
  dispatch: Dispatch;
}

/** Builds the supervisor without starting it. Each group lists its own capabilities, in its group.ts. */
export function assemble(deps: SupervisorDeps): Assembly {
  // The chats give commands, and also bring one.
  const dispatch: Dispatch = (...given) => dispatcher.dispatch(...given);

  const core = coreGroup(deps);
  const nodes = nodesGroup(core.services);
  const runs = runsGroup(nodes.services);
  const [checks, cost] = [checksGroup(runs.services), costGroup(runs.services)];
  const services = { ...checks.services, ...cost.services };
  const orchestration = orchestrationGroup(services);
  const [chat, reports] = [chatGroup(services, dispatch), reportsGroup(services)];
  const ops = opsGroup({ ...services, ...orchestration.services, ...chat.services });

  const { store, audit, events, hooks, outbox, settings } = services;
  const groups = [core, nodes, runs, checks, cost, orchestration, chat, reports, ops];
  const capabilities: Capabilities = Object.assign({}, ...groups.map((group) => group.capabilities));
  const tls = {
    hookHandlers: [on(settingsReloaded, () => reloadCertificate(app.server, settings.config.server))],
  };
  const whole = combine(...Object.values(capabilities), tls, outbox);

  const dispatcher: Dispatcher = new Dispatcher(store, audit, whole.commands);
  const app: FastifyInstance = buildHttpServer({
    ...services,
    ...ops.services,
    dispatcher,
    downloads: whole.downloads,
  });
  events.projector.install(capabilities);
  hooks.install(whole.hookHandlers);
  store.seal();
  return { app, whole, services, dispatch };
}
