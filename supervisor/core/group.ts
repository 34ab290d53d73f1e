import type { Logger } from '../../platform/log.js';
import { createSecretMasker, secretsOf } from '../../protocol/config/secrets.js';
import type { SupervisorConfig } from '../../protocol/config/supervisor.js';
import type { OwnCertificate } from './access/own-certificate.js';
import { Tokens } from './access/tokens.js';
import { Alerts } from './alerts/alerts.js';
import { alertOnFaults } from './alerts/faults.js';
import type { Capabilities } from './capability.js';
import { Audit } from './commands/audit.js';
import { EventLog } from './events/log.js';
import { Projector } from './events/projector.js';
import { EventReader } from './events/reader.js';
import { Hooks } from './hooks.js';
import { Outbox } from './outbox/outbox.js';
import { createReload } from './settings/reload.js';
import { Settings } from './settings/settings.js';
import { Teams } from './settings/teams.js';
import type { Store } from './store/store.js';
import type { WorkflowClient } from './temporal/client.js';
import { WorkflowRegistry } from './temporal/registry.js';

/** What the program brings to the supervisor. */
export interface SupervisorDeps {
  config: SupervisorConfig;
  /** Reads the config again, as at the start. */
  readConfig: () => SupervisorConfig;
  /** Undefined if there is no config file. */
  configFolder: string | undefined;
  dataFolder: string;
  ownCertificate?: OwnCertificate | undefined;
  store: Store;
  workflows: WorkflowClient;
  log: Logger;
}

export interface CoreServices extends SupervisorDeps {
  hooks: Hooks;
  settings: Settings;
  teams: Teams;
  audit: Audit;
  tokens: Tokens;
  outbox: Outbox;
  events: EventLog;
  reader: EventReader;
  alerts: Alerts;
  registry: WorkflowRegistry;
}

/** What a group gives: its capabilities, and services for the groups above, with those of the groups below. */
export interface Group<Services> {
  services: Services;
  capabilities: Capabilities;
}

export function coreGroup(deps: SupervisorDeps): Group<CoreServices> {
  const { config, store, log } = deps;
  const hooks = new Hooks();
  const settings = new Settings(config);
  const teams = new Teams(settings);
  const audit = new Audit(store, hooks, createSecretMasker(secretsOf(config)));
  const tokens = new Tokens(store, config.server.auth_token, (name) => teams.named(name));
  const outbox = new Outbox(store, hooks, log);
  const events = new EventLog(store, new Projector(store, outbox, hooks, log));
  const reader = new EventReader(store, events);
  const alerts = new Alerts(store, events);
  const basics = { ...deps, hooks, settings, teams, audit, tokens, outbox, events, reader, alerts };
  const registry = new WorkflowRegistry(basics);

  return {
    services: { ...basics, registry },
    capabilities: { events, audit, faults: alertOnFaults(alerts), reload: createReload(basics), registry },
  };
}
