import { setTimeout as sleep } from 'node:timers/promises';
import { pollFor } from '../../platform/waiting.js';
import { type HubAddress, SimulatedNode, type UnsentEvent } from '../support/simulated-node.js';
import { percentile } from '../support/statistics.js';
import { trafficOf } from './traffic.js';

export const CONNECTIONS = 10;
export const WINDOW = 32;

/** Long enough for the supervisor's Temporal worker to finish starting. */
const WARM_UP_MS = 2000;
const MEASURE_MS = 3000;
const DRAIN_MS = 10_000;

export interface Measurement {
  eventsPerSecond: number;
  p50Ms: number;
  p99Ms: number;
  bytesPerEvent: number;
  /** Also those of the warm-up. */
  acknowledged: number;
}

export interface Traffic {
  /** With `key` and `runId`, as an agent sends them. */
  keyed: boolean;
  /** Events in a frame. */
  batch: number;
}

/** A closed loop: every ack is answered with new events, so latency is about the events in flight ÷ throughput. */
class Load {
  readonly nodes = Array.from({ length: CONNECTIONS }, (_, index) => new SimulatedNode(`node-${index}`));

  private latenciesMs: number[] = [];
  private sending = true;

  async measure({ keyed, batch }: Traffic, signal: AbortSignal): Promise<Measurement> {
    for (const node of this.nodes) this.keepWindowFull(node, trafficOf(node.project, { keyed }), batch);
    await sleep(WARM_UP_MS, undefined, { signal });

    this.latenciesMs = [];
    const start = performance.now();
    await sleep(MEASURE_MS, undefined, { signal });
    const seconds = (performance.now() - start) / 1000;
    const latenciesMs = [...this.latenciesMs];

    await this.drain(signal);
    return {
      eventsPerSecond: latenciesMs.length / seconds,
      p50Ms: percentile(latenciesMs, 0.5),
      p99Ms: percentile(latenciesMs, 0.99),
      bytesPerEvent: this.total('sentBytes') / this.total('sent'),
      acknowledged: this.total('acknowledged'),
    };
  }

  private keepWindowFull(node: SimulatedNode, traffic: Iterator<UnsentEvent, never>, batch: number): void {
    const sentAt = new Map<number, number>();
    const fill = (): void => {
      while (this.sending && sentAt.size < Math.max(WINDOW, 2 * batch)) {
        const now = performance.now();
        const last = node.emit(...Array.from({ length: batch }, () => traffic.next().value));
        for (let seq = last - batch + 1; seq <= last; seq++) sentAt.set(seq, now);
      }
    };

    node.changes.on('ack', (acknowledged) => {
      for (const [seq, time] of sentAt) {
        if (seq > acknowledged) break;
        this.latenciesMs.push(performance.now() - time);
        sentAt.delete(seq);
      }
      fill();
    });
    fill();
  }

  private async drain(signal: AbortSignal): Promise<void> {
    this.sending = false;
    const missing = (): number => this.total('sent') - this.total('acknowledged');
    const drained = await pollFor(() => missing() === 0, { timeoutMs: DRAIN_MS, signal });
    if (!drained) throw new Error(`${missing()} events were never acknowledged.`);
  }

  private total(counter: 'sent' | 'sentBytes' | 'acknowledged'): number {
    return this.nodes.reduce((sum, node) => sum + node[counter], 0);
  }
}

/** Loads a server with simulated nodes. The baselines and the hub get the same frames from the same code. */
export async function applyLoad(
  address: HubAddress,
  traffic: Traffic,
  signal: AbortSignal,
): Promise<Measurement> {
  const load = new Load();
  try {
    await Promise.all(load.nodes.map((node) => node.connect(address)));
    return await Promise.race([load.measure(traffic, signal), ...load.nodes.map((node) => node.lost())]);
  } finally {
    for (const node of load.nodes) node.disconnect();
  }
}
