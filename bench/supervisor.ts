import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { freePort } from '../platform/ports.js';
import { type Child, startChild } from './child.js';
import type { HubAddress } from './simulated-node.js';

const Ready = z.object({ url: z.string(), token: z.string() });

/** Starts the built supervisor with embedded Temporal, on free loopback ports, and with `home` as HAL_HOME. */
export async function startSupervisor(home: string, temporalCli: string): Promise<Child<HubAddress>> {
  const configFile = join(home, 'supervisor.config.json');
  const config = {
    server: { port: await freePort() },
    temporal: { port: await freePort(), ui_port: await freePort() },
  };
  writeFileSync(configFile, JSON.stringify(config));

  const env = { HAL_HOME: home, HAL_LOG_LEVEL: 'warn', TEMPORAL_CLI: temporalCli };
  return startChild(
    { file: 'dist/hal-supervisor.js', args: ['--local', '--config', configFile], env },
    Ready,
  );
}

export function supervisorDatabase(home: string): string {
  return join(home, 'supervisor', 'hal.db');
}
