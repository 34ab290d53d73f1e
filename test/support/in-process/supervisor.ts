import assert from 'node:assert';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, jest } from '@jest/globals';
import type { Actor } from '../../../supervisor/core/access/actor.js';
import { clock, timersPromises } from './clock.js';
import { SimulatedNode } from './node.js';
import { InProcessTemporal } from './temporal.js';
import * as workflowApi from './workflow-api.js';

jest.unstable_mockModule('@temporalio/workflow', () => workflowApi);
jest.unstable_mockModule('node:timers/promises', () => timersPromises);

const { pino } = await import('pino');
const workflows = await import('../../../workflows/index.js');
const { CATALOGUE } = await import('../../../protocol/commands/index.js');
const { SupervisorConfig } = await import('../../../protocol/config/supervisor.js');
const { assemble } = await import('../../../supervisor/assembly.js');
const { Store } = await import('../../../supervisor/core/store/store.js');

export const SECONDS = 1000;
export const MINUTES = 60 * SECONDS;

const ADMIN = { name: 'ada', access: 'admin', team: null, surface: 'api' } as const;
const CREDENTIAL = { tokenId: 'server', isServerToken: true, team: null, nodeId: null, succeeds: null };

let running: TestSupervisor | undefined;
afterEach(() => running?.destroy());

/**
 * The real supervisor and the real workflows, on a temporary SQLite and on a clock that the test moves.
 * Each method resolves once all that it sets off has happened, so a test asserts without waiting.
 */
export class TestSupervisor {
  readonly temporal = new InProcessTemporal(workflows);
  readonly nodes: SimulatedNode[] = [];
  /** What was logged as an error. A test that leaves any here fails. */
  readonly errors: string[] = [];
  readonly pass = (ms: number) => clock.pass(ms);
  store!: InstanceType<typeof Store>;
  private assembly!: ReturnType<typeof assemble>;
  private readonly folder = mkdtempSync(join(tmpdir(), 'hal-test-'));

  private constructor(private config: { server?: object }) {}

  /** With a node `box`, which has the project `app` unless it is given others. */
  static async start(config: object = {}, { projects = ['app'], hello = {}, manifest = {} } = {}) {
    clock.start();
    const hal = (running = new TestSupervisor(config));
    writeFileSync(join(hal.folder, 'env-manifest.json'), JSON.stringify({ projects: manifest }));
    await hal.open();
    return { hal, node: await hal.addNode('box', projects, hello) };
  }

  /** For what no command reaches. */
  get services() {
    return this.assembly.services;
  }

  async addNode(name: string, projects = ['app'], hello = {}) {
    const peer = { address: '127.0.0.1', isEncrypted: false, credential: CREDENTIAL };
    const node = new SimulatedNode(name, projects, (socket) =>
      this.assembly.services.hub.accept(socket, peer),
    );
    node.hello = hello;
    this.nodes.push(node);
    return node.connect();
  }

  /** Gives a command of the catalogue, by default as an admin of no team. */
  async give(name: string, args: object = {}, actor: Actor = ADMIN) {
    const command = CATALOGUE.find((known) => known.name === name);
    if (!command) throw new Error(`There is no command "${name}".`);
    const result = this.assembly.dispatch(command, args, actor);
    await Promise.allSettled([result, clock.settle()]);
    await clock.settle();
    return command.result.parse(await result);
  }

  async startRun(args: object = {}): Promise<string> {
    return (await this.give('start', { project: 'app', goal: 'Add a feature', ...args })).id;
  }

  run(id: string) {
    return this.give('run', { id });
  }

  /** Such as "waiting: budget". */
  async stateOf(id: string) {
    const { state, reason } = await this.run(id);
    return reason === null ? state : `${state}: ${reason}`;
  }

  async childrenOf(id: string) {
    return (await this.give('runs')).items.filter(({ parentId }) => parentId === id).toReversed();
  }

  async approvals() {
    return (await this.give('approvals')).items;
  }

  async alerts() {
    return (await this.give('status')).alerts;
  }

  async spentToday() {
    return (await this.give('cost')).rows.reduce((sum, { estimatedUsd }) => sum + estimatedUsd, 0);
  }

  async events(type: string) {
    return (await this.give('logs', { type })).items;
  }

  async workflowOf(runId: string) {
    const execution = this.temporal.executions.get((await this.run(runId)).workflowId);
    if (!execution) throw new Error(`Run ${runId} has no workflow.`);
    return execution;
  }

  /** Makes a write fail as a bug would, such as `INSERT ON usage`. Gives the function that mends it. */
  breakWrite(write: string, when = 'true') {
    const trigger = `CREATE TEMP TRIGGER bug BEFORE ${write} WHEN ${when} BEGIN SELECT RAISE(ABORT, 'A bug'); END`;
    this.store.statement(trigger).run();
    return () => {
      this.store.statement('DROP TRIGGER IF EXISTS bug').run();
      this.errors.length = 0;
    };
  }

  async reload(config: object) {
    this.config = config;
    await this.give('reload');
  }

  /** `meanwhile` happens while no supervisor runs. */
  async restart(meanwhile?: () => unknown) {
    const connected = this.nodes.filter(({ isConnected }) => isConnected);
    await this.close();
    await meanwhile?.();
    await this.open();
    for (const node of connected) await node.connect();
    await clock.pass(SECONDS);
  }

  async destroy() {
    running = undefined;
    await this.close();
    clock.stop();
    rmSync(this.folder, { recursive: true, force: true });
    assert.deepEqual([...this.errors, ...this.temporal.bugs].slice(0, 3), []);
  }

  private async open() {
    const readConfig = () =>
      SupervisorConfig.parse({
        manifest: null,
        ...this.config,
        server: { auth_token: 'x'.repeat(32), ...this.config.server },
      });
    const log = pino({ level: 'error' }, { write: (line) => this.errors.push(line) });
    this.store = new Store(join(this.folder, 'hal.db'));
    this.store.statement('PRAGMA synchronous = OFF').run();
    const { folder, store, temporal } = this;
    this.assembly = assemble({
      config: readConfig(),
      readConfig,
      configFolder: folder,
      dataFolder: folder,
      store,
      workflows: temporal,
      log,
    });
    await this.assembly.whole.start();
    temporal.serve(this.assembly.whole.activities);
    await clock.settle();
  }

  private async close() {
    this.temporal.serve({});
    await this.assembly.whole.stop();
    await clock.settle();
    this.store.close();
  }
}
