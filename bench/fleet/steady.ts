import type { Client } from '@temporalio/client';
import { pause } from '../../platform/waiting.js';
import { injectCommand, killCommand, logsCommand } from '../../protocol/commands/index.js';
import { nodeOffline } from '../../protocol/events/index.js';
import { endRun, promptSession } from '../../protocol/requests/index.js';
import type { Context, Figure } from '../benchmark.js';
import { ratioFigure, residentMegabytes } from '../support/measuring.js';
import { median, percentile } from '../support/statistics.js';
import { call } from '../support/supervisor.js';
import type { FleetNode } from './fleet-node.js';
import { type Fleet, NODES, RUNS } from './fleet.js';
import { withHop } from './hop.js';

const PROBE_EVERY_MS = 1000;
const TOOL_CALLS = 1000;
const TARGETS = { acknowledgementMs: 100, urgentMs: 250, hops: 3, megabytes: 600, growth: 1.1 };

interface Samples {
  kill: number[];
  inject: number[];
  hop: number[];
  megabytes: number[];
}

/** While the fleet works, each second one event goes to the webhook, one run is killed and one gets a message. */
export async function measureSteady(fleet: Fleet, { minutes, signal }: Context): Promise<Figure[]> {
  return withHop(fleet.temporalAddress, async (timeHop, client) => {
    const samples: Samples = { kill: [], inject: [], hop: [], megabytes: [] };
    const sentBefore = totalSent(fleet);
    const startedAt = performance.now();
    fleet.latencies.acknowledgement = [];
    fleet.startTraffic();

    for (let round = 0; performance.now() - startedAt < minutes * 60_000; round++) {
      signal.throwIfAborted();
      await Promise.all([probe(fleet, round, samples, timeHop), pause(PROBE_EVERY_MS, signal)]);
    }

    const rate = (totalSent(fleet) - sentBefore) / ((performance.now() - startedAt) / 1000);
    await fleet.until(
      'every event at the webhook',
      () => fleet.latencies.webhook.length >= samples.hop.length,
    );
    const offline = (await call(fleet.supervisor.ready, logsCommand, { type: nodeOffline.type })).items
      .length;
    return [
      { name: 'Events a second', value: rate.toFixed(0) },
      p99Figure('Acknowledgement', fleet.latencies.acknowledgement, TARGETS.acknowledgementMs),
      { name: 'Nodes wrongly offline', value: String(offline), target: { text: '0', met: offline === 0 } },
      ...memoryFigures(samples.megabytes),
      p99Figure('Event to webhook', fleet.latencies.webhook, TARGETS.urgentMs),
      p99Figure("`kill` to the node's socket", samples.kill, TARGETS.urgentMs),
      ratioFigure(
        "`inject` to the node's socket, beside a bare hop",
        median(samples.inject),
        median(samples.hop),
        TARGETS.hops,
      ),
      await historyFigure(fleet, client),
    ];
  });
}

function totalSent({ nodes }: Fleet): number {
  return nodes.reduce((sum, { wire }) => sum + wire.sent, 0);
}

async function probe(
  fleet: Fleet,
  round: number,
  samples: Samples,
  timeHop: () => Promise<number>,
): Promise<void> {
  const { ready, pid } = fleet.supervisor;
  // The first run is left alone, for its history.
  const [steered, spare] = [
    fleet.runs[1 + (round % (RUNS - 1))],
    fleet.nodes[RUNS + (round % (NODES - RUNS))],
  ];
  if (!steered || !spare) return;

  spare.tell({ type: 'custom.probe', data: { sentAt: performance.now() } });
  samples.hop.push(await timeHop());
  samples.inject.push(
    await timeTo(steered.node, promptSession.name, () =>
      call(ready, injectCommand, { target: steered.run.id, message: 'Go on.' }),
    ),
  );
  const { id } = await fleet.startRun(spare);
  samples.kill.push(await timeTo(spare, endRun.name, () => call(ready, killCommand, { target: id })));
  // Starting `ps` holds up the nodes, which would count as the hub's delay.
  if (round % 5 === 0) samples.megabytes.push(residentMegabytes(pid));
}

async function timeTo(node: FleetNode, request: string, give: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  const [arrivedAt] = await Promise.all([node.receives(request), give()]);
  return arrivedAt - startedAt;
}

function p99Figure(name: string, values: number[], limitMs: number): Figure {
  const p99 = percentile(values, 0.99);
  return {
    name,
    value: `p99 ${p99.toFixed(0)} ms, p50 ${median(values).toFixed(0)} ms, of ${values.length.toLocaleString('en')}`,
    target: { text: `p99 < ${limitMs} ms`, met: p99 < limitMs },
  };
}

function memoryFigures(megabytes: number[]): Figure[] {
  const fifth = Math.ceil(megabytes.length / 5);
  const [peak, early, late] = [
    Math.max(...megabytes),
    median(megabytes.slice(fifth, 2 * fifth)),
    median(megabytes.slice(-fifth)),
  ];
  return [
    {
      name: "The supervisor's memory, at most",
      value: `${peak.toFixed(0)} MB`,
      target: { text: `< ${TARGETS.megabytes} MB`, met: peak < TARGETS.megabytes },
    },
    ratioFigure('In the last fifth, beside the second', late, early, TARGETS.growth, 'MB'),
  ];
}

async function historyFigure(fleet: Fleet, client: Client): Promise<Figure> {
  const [first] = fleet.runs;
  if (!first) throw new Error('The fleet has no run.');
  const length = async (): Promise<number> =>
    (await client.workflow.getHandle(first.run.workflowId).describe()).historyLength;

  const before = await length();
  first.node.callTools(TOOL_CALLS);
  await fleet.until('the tool calls', () => first.node.backlog === 0);
  await pause(PROBE_EVERY_MS);
  const added = (await length()) - before;
  return {
    name: `History events for ${TOOL_CALLS} tool calls`,
    value: String(added),
    target: { text: '0', met: added === 0 },
  };
}
