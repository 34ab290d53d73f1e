import { TestWorkflowEnvironment } from '@temporalio/testing';
import { LOOPBACK } from '../../platform/ports.js';
import { findTemporalCli } from '../../supervisor/core/temporal/cli.js';
import { DYNAMIC_CONFIG } from '../../supervisor/core/temporal/embedded.js';
import { testPort } from './ports.js';

/** A headless `temporal server start-dev` on loopback, which no supervisor owns. */
export async function startTemporalServer(port?: number, settings: string[] = []) {
  return TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: await findTemporalCli({ onInstall: () => {} }) },
      ip: LOOPBACK,
      port: port ?? (await testPort()),
      log: { format: 'pretty', level: 'error' },
      extraArgs: [...DYNAMIC_CONFIG, ...settings].flatMap((value) => ['--dynamic-config-value', value]),
    },
  });
}
