import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import * as z from 'zod';
import { freePort, LOOPBACK } from '../../platform/ports.js';
import { API_PREFIX, type Command, type Input } from '../../protocol/commands/index.js';
import { requestFor } from '../../protocol/http/request.js';
import { type Child, startChild } from './child.js';
import type { HubAddress } from './simulated-node.js';

const Ready = z.object({ url: z.string(), token: z.string() });

/** Nothing that the benchmarks send matches these, but every event is held against them. */
const ROUTES = [
  'session.error',
  'session.idle && project == "none" && stuck > 5m',
  'tool.execute.after && ok == false',
  'custom.*',
];

/** Writes a config with free loopback ports and routes that lead to a webhook. Gives the port of its Temporal. */
export async function configure(home: string, webhookUrl?: string): Promise<number> {
  const config = {
    server: { port: await freePort() },
    temporal: { port: await freePort(), ui_port: await freePort() },
    budget: { run_usd: null },
    auto_intervention: { kill_on_cost: { daily_limit_usd: 1e9 } },
    channels: { n8n: { webhook_url: webhookUrl ?? `http://${LOOPBACK}:${await freePort()}` } },
    routes: ROUTES.map((match) => ({ match, target: 'n8n' })),
  };
  writeFileSync(join(home, 'supervisor.config.json'), JSON.stringify(config));
  return config.temporal.port;
}

/** Starts the built supervisor with embedded Temporal, and with `home` as HAL_HOME. */
export async function startSupervisor(home: string, temporalCli: string): Promise<Child<HubAddress>> {
  const configFile = join(home, 'supervisor.config.json');
  if (!existsSync(configFile)) await configure(home);

  const env = { HAL_HOME: home, HAL_LOG_LEVEL: 'warn', TEMPORAL_CLI: temporalCli };
  return startChild(
    { file: 'dist/hal-supervisor.js', args: ['--local', '--config', configFile], env },
    Ready,
  );
}

export function supervisorDatabase(home: string): string {
  return join(home, 'supervisor', 'hal.db');
}

export function countIn(database: string, query: string): number {
  const opened = new Database(database, { fileMustExist: true, readonly: true });
  try {
    return Number(opened.prepare(query).pluck().get());
  } finally {
    opened.close();
  }
}

export async function call<Result>(
  { url, token }: HubAddress,
  command: Command<z.ZodObject, Result>,
  input: Input = {},
): Promise<Result> {
  const { method, path, headers, body } = requestFor(command.route, input);
  const response = await fetch(url + API_PREFIX + path, {
    method,
    body,
    headers: { ...headers, authorization: `Bearer ${token}` },
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${command.name}: ${text}`);
  return command.result.parse(JSON.parse(text));
}
