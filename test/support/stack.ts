import { readFileSync } from 'node:fs';
import { createOpencodeClient } from '@opencode-ai/sdk/v2/client';
import { Client, Connection } from '@temporalio/client';
import { testPort } from './ports.js';
import { Api } from './api.js';
import { Machine } from './machine.js';
import type { Program } from './program.js';
import { until } from './until.js';
import { WireProxy } from './wire-proxy.js';

export const TOKEN = 'a-token-that-only-tests-use';

/** Short waits, so that the ladder is climbed in seconds. */
export const QUICK = {
  resume_on_idle: { idle_threshold_minutes: 0.005, max_retries: 2 },
  retry_on_error: { backoff_sec: 0.2, max_retries: 3 },
  check_retries: 1,
};

export interface StackOptions {
  /** Each project's section of the supervisor's config. */
  projects?: Record<string, object>;
  server?: object;
  temporal?: object;
  config?: object;
  /** More of the supervisor's environment. */
  env?: NodeJS.ProcessEnv;
  /** More of the agent's config. */
  agent?: object;
  /** Puts `stack.proxy` between the agent and the hub. */
  proxied?: boolean;
  /** The machine's folder, in place of a new one. */
  root?: string;
}

/** The built supervisor and agent, with embedded Temporal and the real opencode. */
export class Stack {
  supervisor!: Program;
  agent!: Program;
  proxy!: WireProxy;
  readonly api: Api;

  private constructor(
    readonly machine: Machine,
    readonly ports: { http: number; temporal: number; ui: number },
    private options: StackOptions,
  ) {
    this.api = new Api(`http://127.0.0.1:${ports.http}`, TOKEN, () => machine.logs());
  }

  /** Starts nothing. */
  static async prepare(options: StackOptions = {}) {
    const ports = { http: await testPort(), temporal: await testPort(), ui: await testPort() };
    const stack = new Stack(await Machine.create(options.root), ports, options);
    if (options.proxied) stack.proxy = await WireProxy.start(stack.api.url);
    return stack;
  }

  static async start(options: StackOptions) {
    const stack = await Stack.prepare(options);
    try {
      await stack.startAll();
    } catch (error) {
      await stack.destroy();
      throw error;
    }
    return stack;
  }

  async startAll() {
    await Promise.all([this.startSupervisor(), this.startAgent()]);
  }

  supervisorConfig(changes: StackOptions = {}) {
    const { projects, server, temporal, config } = { ...this.options, ...changes };
    return this.machine.writeJson('supervisor.config.json', {
      server: { host: '127.0.0.1', port: this.ports.http, auth_token: TOKEN, ...server },
      temporal: { port: this.ports.temporal, ui_port: this.ports.ui, ...temporal },
      auto_intervention: QUICK,
      projects,
      ...config,
    });
  }

  async startSupervisor(changes: StackOptions = {}) {
    this.options = { ...this.options, ...changes };
    this.supervisor = this.machine.launch(
      'hal-supervisor',
      ['--config', this.supervisorConfig()],
      this.options.env,
    );
    await this.supervisor.says(/Listening on/);
  }

  async startAgent(changes: StackOptions = {}) {
    this.options = { ...this.options, ...changes };
    const names = Object.keys(this.options.projects ?? {});
    const projects = names.map((name) => ({ name, directory: this.machine.repository(name).directory }));
    const config = {
      supervisor_url: this.proxy?.url ?? this.api.url,
      auth_token: '${SECRET}',
      name: 'node-1',
      // Tests share a stack, and leave runs behind.
      max_runs: 100,
      projects,
      ...this.options.agent,
    };
    this.agent = this.machine.launch(
      'hal-agent',
      ['--config', this.machine.writeJson('agent.config.json', config)],
      { SECRET: TOKEN },
    );
    await this.agent.says(/Connected to/);
  }

  async destroy() {
    await this.machine.destroy();
    this.proxy?.close();
  }

  halctl(...args: string[]) {
    return this.machine.launch('halctl', args, { HAL_URL: this.api.url, HAL_TOKEN: TOKEN });
  }

  async withTemporal<Value>(use: (client: Client) => Promise<Value>, port = this.ports.temporal) {
    const connection = await Connection.connect({ address: `127.0.0.1:${port}` });
    return use(new Client({ connection })).finally(() => connection.close());
  }

  async describeWorkflow(runId: string) {
    const { workflowId } = await this.api.run(runId);
    return this.withTemporal((client) => client.workflow.getHandle(workflowId).describe());
  }

  /** Waits until the run's handover is at the timer with this summary. */
  async handoverWaits(runId: string, summary: string) {
    await this.withTemporal((client) =>
      this.api.until(summary, async () => {
        const [child] = (await this.describeWorkflow(runId)).raw.pendingChildren ?? [];
        const { events } = await client.workflow.getHandle(child?.workflowId ?? '').fetchHistory();
        return events?.some(({ userMetadata }) =>
          Buffer.from(userMetadata?.summary?.data ?? []).includes(summary),
        );
      }),
    );
  }

  /** Waits until the run's workflow has taken in its news, and shows this in the Temporal UI. */
  async workflowShows(runId: string, details: RegExp) {
    const { workflowId } = await this.api.run(runId);
    await this.withTemporal((client) =>
      this.api.until(`the details ${details}`, async () => {
        const metadata = await client.workflow
          .getHandle(workflowId)
          .query<{ currentDetails?: string }>('__temporal_workflow_metadata');
        return details.test(metadata.currentDetails ?? '');
      }),
    );
  }

  /** The agent's opencode, as a person's terminal reaches it. */
  async opencode() {
    await this.pidOf('opencode');
    const { url, password } = JSON.parse(
      readFileSync(this.machine.path('hal/agent/harnesses/opencode/process.json'), 'utf8'),
    ).details;
    return createOpencodeClient({
      baseUrl: url,
      headers: { authorization: `Basic ${btoa(`opencode:${password}`)}` },
    });
  }

  async pidOf(server: 'temporal' | 'opencode'): Promise<number> {
    const folder = server === 'temporal' ? 'supervisor/temporal' : 'agent/harnesses/opencode';
    const read = () =>
      JSON.parse(readFileSync(this.machine.path('hal', folder, 'process.json'), 'utf8')).process.pid;
    return until(`${server} to run`, read);
  }
}
