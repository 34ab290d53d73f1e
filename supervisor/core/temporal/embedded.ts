import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { execa } from 'execa';
import * as z from 'zod';
import { attempt } from '../../../platform/attempt.js';
import { reportSetAside } from '../../../platform/damaged-records.js';
import type { Logger } from '../../../platform/log.js';
import { freePort, LOOPBACK, requirePort } from '../../../platform/ports.js';
import { type Launch, type RunningServer, ServerProcess } from '../../../platform/server-process.js';
import { backoffMs, pause } from '../../../platform/waiting.js';
import type { TemporalConfig } from '../../../protocol/config/supervisor.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import { findTemporalCli } from './cli.js';
import { damageIn, EmbeddedDatabase } from './database.js';
import { GRPC_DIRECT } from './proxy.js';

const RESTART_BACKOFF = { firstMs: 200, ceilingMs: 10_000 };
const ANSWER_TIMEOUT_MS = 5000;
const TRIM_INTERVAL_MS = 60 * 60_000;
const NO_NEWS_FLAG = '--ui-disable-news-fetch';

export const DYNAMIC_CONFIG = [
  'frontend.enableServerVersionCheck=false',
  // Without these three, no timer or retry takes less than a second.
  'history.timerProcessorMaxTimeShift="10ms"',
  'history.timerProcessorMaxPollRPS=1000',
  'history.transferProcessorMaxPollRPS=1000',
];

const Details = z.object({ port: z.number(), uiPort: z.number(), namespace: z.string() });
export type EmbeddedDetails = z.infer<typeof Details>;

/** `temporal server start-dev` on a file in the data folder. It has no authentication, so it stays on loopback. */
export class EmbeddedTemporal {
  private readonly process: ServerProcess<EmbeddedDetails>;
  private readonly database: EmbeddedDatabase;
  private readonly stopping = new AbortController();
  private keeping: Promise<void> | undefined;

  constructor(
    private readonly folder: string,
    private readonly log: Logger,
  ) {
    this.process = new ServerProcess(folder, Details);
    this.database = new EmbeddedDatabase(folder);
  }

  /** Starts the server, or takes over the one that a crashed supervisor left, and keeps it running. */
  async start(
    config: TemporalConfig,
    { anyPort }: { anyPort: boolean },
    signal: AbortSignal,
  ): Promise<EmbeddedDetails> {
    reportSetAside(this.log);
    const survivor = this.process.find();
    const { port, uiPort, namespace } = survivor?.details ?? {};
    const fits =
      namespace === config.namespace && (anyPort || (port === config.port && uiPort === config.ui_port));

    const isUsable = survivor !== undefined && fits && (await answers(survivor.details.port));
    if (survivor) this.database.markComplete();
    if (!isUsable) await this.process.stop();
    const server = isUsable ? survivor : await this.launch(await choosePorts(config, anyPort), signal);
    this.keeping = this.keepRunning(server);
    void this.keepTrimming();
    return server.details;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.keeping;
    await this.process.stop();
  }

  private async keepTrimming(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      attempt(() => this.process.trimOutput());
      await pause(TRIM_INTERVAL_MS, signal);
    }
  }

  private async keepRunning(first: RunningServer<EmbeddedDetails>): Promise<void> {
    const { signal } = this.stopping;
    await this.process.ended(first, signal);

    for (let failures = 0; !signal.aborted; failures++) {
      try {
        this.log.warn('The embedded Temporal server has ended. Starting it again.');
        await this.process.stop();
        const server = await this.launch(first.details, signal);
        failures = 0;
        await this.process.ended(server, signal);
      } catch (error) {
        if (!signal.aborted) this.log.error(HalError.from(error).explanation);
        await pause(backoffMs(failures, RESTART_BACKOFF), signal);
      }
    }
  }

  /** A damaged database is no loss, as live runs get new workflows. */
  private async launch(
    details: EmbeddedDetails,
    signal: AbortSignal,
  ): Promise<RunningServer<EmbeddedDetails>> {
    const command = await findTemporalCli({
      onInstall: (message) => this.log.info({ progress: true }, message),
      signal,
    });
    const launch = await describeLaunch(command, details, this.database.file);
    const start = async (): Promise<RunningServer<EmbeddedDetails>> => {
      this.database.prepare();
      const server = await this.process.start(launch, signal);
      this.database.markComplete();
      return server;
    };

    try {
      return await start().catch((error: unknown) => {
        const damage = damageIn(messageOf(error));
        if (damage === undefined) throw error;
        const keptAs = this.database.moveAside();
        this.log.warn(
          `The embedded Temporal server cannot use its database (${damage}). It is now ${keptAs}, and live runs go on with a new one.`,
        );
        return start();
      });
    } catch (error) {
      const message = `The embedded Temporal server cannot start: ${oneLine(messageOf(error), 600)}`;
      throw new HalError(
        'temporal_unavailable',
        sentence(message),
        `See ${join(this.folder, 'output.log')}.`,
      );
    }
  }
}

async function describeLaunch(
  command: string,
  details: EmbeddedDetails,
  database: string,
): Promise<Launch<EmbeddedDetails>> {
  const args = [
    ...['server', 'start-dev', '--namespace', details.namespace],
    ...['--ip', LOOPBACK, '--port', String(details.port), '--ui-port', String(details.uiPort)],
    ...['--db-filename', database, '--sqlite-pragma', 'journal_mode=wal'],
    ...DYNAMIC_CONFIG.flatMap((value) => ['--dynamic-config-value', value]),
    ...((await fetchesNews(command)) ? [NO_NEWS_FLAG] : []),
  ];
  // The user's settings for their own Temporal clients are not meant for this server.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_')),
  );
  return { command, args, env, details, isReady: (output) => /^Temporal UI:|^UI:/m.test(output) };
}

async function choosePorts(
  { port, ui_port, namespace }: TemporalConfig,
  anyPort: boolean,
): Promise<EmbeddedDetails> {
  if (anyPort) return { namespace, port: await freePort(port), uiPort: await freePort(ui_port) };
  return {
    namespace,
    port: await requirePort(port, 'temporal.port'),
    uiPort: await requirePort(ui_port, 'temporal.ui_port'),
  };
}

async function answers(port: number): Promise<boolean> {
  try {
    const options = {
      address: `${LOOPBACK}:${port}`,
      connectTimeout: ANSWER_TIMEOUT_MS,
      channelArgs: GRPC_DIRECT,
    };
    await (await Connection.connect(options)).close();
    return true;
  } catch {
    return false;
  }
}

/** Newer CLIs let the UI fetch news from the internet, and older ones refuse the flag against it. */
async function fetchesNews(cli: string): Promise<boolean> {
  const { stdout } = await execa(cli, ['server', 'start-dev', '--help'], { reject: false });
  return stdout?.includes(NO_NEWS_FLAG) ?? false;
}
