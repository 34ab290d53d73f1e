import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, type Input, logsCommand, statusCommand } from '../protocol/commands/index.js';
import { sessionCreated, sessionEnded, sessionIdle } from '../protocol/events/index.js';
import { findTemporalCli } from '../supervisor/core/temporal/cli.js';
import type { Benchmark, Figure } from './benchmark.js';
import type { Child } from './support/child.js';
import { ascendingIds, EVENTS_PER_TURN, factAt } from './hub/traffic.js';
import { medianTimes, ratioFigure } from './support/measuring.js';
import { type HubAddress, SimulatedNode } from './support/simulated-node.js';
import { call, startSupervisor } from './support/supervisor.js';

const SIZES = [200_000, 2_000_000];
const TARGET_RATIO = 1.5;
const PROJECTS = 20;
const EVENTS_IN_A_SESSION = 500;
const READS_IN_A_ROUND = 40;

const QUERIES: [name: string, command: Command, input: Input][] = [
  ['`status` of one project', statusCommand, { target: 'node-0-app' }],
  ['`logs`', logsCommand, { tail: 50 }],
  ['`logs` of one project', logsCommand, { project: 'node-0-app', tail: 50 }],
  [
    '`logs` of a type that a project had only at first',
    logsCommand,
    { project: 'node-0-app', type: sessionCreated.type, tail: 10 },
  ],
  [
    '`logs` of a common type that a project lacks',
    logsCommand,
    { project: 'quiet-app', type: sessionIdle.type, tail: 10 },
  ],
];

export const historyBenchmark: Benchmark = {
  name: 'history',
  summary: '`status` and `logs` at two million events, beside 200,000',

  async run({ folder, rounds, signal }) {
    const temporalCli = await findTemporalCli({ onInstall: console.error });
    const supervisors: Child<HubAddress>[] = [];
    try {
      for (const size of SIZES) {
        mkdirSync(join(folder, String(size)));
        const supervisor = await startSupervisor(join(folder, String(size)), temporalCli);
        supervisors.push(supervisor);
        await visitOnce(new SimulatedNode('quiet'), supervisor.ready, signal);
        await Promise.all(
          Array.from({ length: PROJECTS }, (_, index) =>
            fill(new SimulatedNode(`node-${index}`), supervisor.ready, size / PROJECTS, signal),
          ),
        );
      }

      const figures: Figure[] = [];
      for (const [name, command, input] of QUERIES) {
        const [small = NaN, large = NaN] = await medianTimes(
          rounds * READS_IN_A_ROUND,
          supervisors.map(
            ({ ready }) =>
              () =>
                call(ready, command, input),
          ),
        );
        figures.push(ratioFigure(name, large, small, TARGET_RATIO));
      }
      return figures;
    } finally {
      for (const supervisor of supervisors) await supervisor.stop();
    }
  },
};

async function visitOnce(node: SimulatedNode, address: HubAddress, signal: AbortSignal): Promise<void> {
  await node.connect(address);
  node.emit({ type: 'custom.visit', project: node.project, data: {} });
  await once(node.changes, 'ack', { signal });
  node.disconnect();
}

/** Ten times the events are ten times the sessions. All but the last have ended. */
async function fill(
  node: SimulatedNode,
  address: HubAddress,
  size: number,
  signal: AbortSignal,
): Promise<void> {
  const nextId = ascendingIds();
  await node.connect(address);
  while (node.sent < size) {
    const origin = { project: node.project, sessionId: nextId('ses') };
    const facts = Array.from({ length: EVENTS_IN_A_SESSION - 1 }, (_, step) =>
      factAt(step % EVENTS_PER_TURN, nextId),
    );
    if (node.sent === 0) facts[0] = { type: sessionCreated.type, key: 'created', data: {} };
    const { type } = node.sent + EVENTS_IN_A_SESSION < size ? sessionEnded : sessionIdle;
    node.emit(...[...facts, { type, data: {} }].map((fact) => ({ ...origin, ...fact })));
    while (node.acknowledged < node.sent) await once(node.changes, 'ack', { signal });
  }
  node.disconnect();
}
