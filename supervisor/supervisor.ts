import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { aborted } from '../platform/daemon.js';
import type { Logger } from '../platform/log.js';
import type { SupervisorConfig } from '../protocol/config/supervisor.js';
import { assemble } from './assembly.js';
import { type Capability, DATABASE_FILE, type OwnCertificate, reloadOnHangUp, Store } from './core/index.js';
import { Temporal } from './core/temporal/temporal.js';
import { listen } from './http/index.js';
import { takeBackupMark } from './ops/index.js';

export interface SupervisorOptions {
  config: SupervisorConfig;
  readConfig: () => SupervisorConfig;
  configFolder: string | undefined;
  /** Already locked. */
  dataFolder: string;
  ownCertificate: OwnCertificate | undefined;
  anyPort: boolean;
  log: Logger;
  onReady: (addresses: { url: string; temporalUrl: string | null }) => void;
}

/** Runs the supervisor until `stopping` aborts. Whatever it has opened it closes, also when the start fails. */
export async function runSupervisor(options: SupervisorOptions, stopping: AbortSignal): Promise<void> {
  // So that days, and times in messages, are in that zone wherever they are worked out.
  if (options.config.timezone !== null) process.env.TZ = options.config.timezone;
  const dataFolder = realpathSync(options.dataFolder);
  const store = new Store(join(dataFolder, DATABASE_FILE));
  try {
    const temporal = await Temporal.open({ ...options, dataFolder }, stopping);
    await serve(options, store, temporal, stopping).finally(() => temporal.close());
  } catch (error) {
    // A stop in the middle of the start is no failure.
    if (!stopping.aborted) throw error;
  } finally {
    store.close();
  }
}

async function serve(
  { onReady, ...options }: SupervisorOptions,
  store: Store,
  temporal: Temporal,
  stopping: AbortSignal,
): Promise<void> {
  const { app, whole, services, dispatch } = assemble({
    ...options,
    store,
    workflows: temporal.workflows,
  });
  try {
    takeUpBackup(store, whole);
    const url = await listen(app, options.config.server);
    await whole.start();
    temporal.serve(whole.activities, services.alerts);

    reloadOnHangUp(dispatch, options.log);
    onReady({ url, temporalUrl: temporal.endpoint.uiUrl });
    await aborted(stopping);
  } finally {
    await whole.stop();
    // Not awaited: it would wait for a WebSocket that never said hello.
    void app.close();
  }
}

function takeUpBackup(store: Store, whole: Capability): void {
  store.transaction(() => {
    const mark = takeBackupMark(store);
    if (mark) whole.restored?.({ backupAt: mark.createdAt, fresh: Math.ceil(Date.now() / 1000) });
  });
}
