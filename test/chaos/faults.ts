import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { isAlive, type ProcessIdentity } from '../../platform/processes.js';
import type { Program } from '../support/program.js';
import { until } from '../support/until.js';
import { type Fleet, type NodeName, NODES } from './fleet.js';

/** Does its harm, and gives what ends it. Hal itself restarts Temporal and opencode. */
type Strike = (fleet: Fleet, node: NodeName) => Promise<() => unknown>;

/** As a service manager would, the end of the fault starts the program again. */
async function kill(program: Program, start: () => Promise<void>) {
  await program.stop('SIGKILL');
  return start;
}

async function freeze(program: Program) {
  program.signal('SIGSTOP');
  return () => program.signal('SIGCONT');
}

async function signalServer(find: () => ProcessIdentity, signal: 'SIGKILL' | 'SIGSTOP') {
  const server = await until('the server to run', () => [find()].find(isAlive));
  process.kill(server.pid, signal);
  return () => isAlive(server) && process.kill(server.pid, 'SIGCONT');
}

function onLink(harm: (link: ReturnType<Fleet['member']>['link']) => void): Strike {
  return async (fleet, node) => {
    const { link } = fleet.member(node);
    harm(link);
    return () => link.mend();
  };
}

const KINDS: Array<{ action: string; target: string; isOnNode?: boolean; strike: Strike }> = [
  {
    action: 'kill',
    target: 'the supervisor',
    strike: ({ stack }) => kill(stack.supervisor, () => stack.startSupervisor()),
  },
  { action: 'freeze', target: 'the supervisor', strike: ({ stack }) => freeze(stack.supervisor) },
  { action: 'kill', target: 'Temporal', strike: (fleet) => signalServer(() => fleet.temporal(), 'SIGKILL') },
  {
    action: 'freeze',
    target: 'Temporal',
    strike: (fleet) => signalServer(() => fleet.temporal(), 'SIGSTOP'),
  },
  {
    action: 'kill',
    target: 'the agent',
    isOnNode: true,
    strike: (fleet, name) => kill(fleet.member(name).node.agent, () => fleet.member(name).node.start()),
  },
  {
    action: 'freeze',
    target: 'the agent',
    isOnNode: true,
    strike: (fleet, name) => freeze(fleet.member(name).node.agent),
  },
  {
    action: 'kill',
    target: 'the opencode',
    isOnNode: true,
    strike: (fleet, name) => signalServer(() => fleet.opencode(name), 'SIGKILL'),
  },
  {
    action: 'freeze',
    target: 'the opencode',
    isOnNode: true,
    strike: (fleet, name) => signalServer(() => fleet.opencode(name), 'SIGSTOP'),
  },
  { action: 'cut', target: 'the link', isOnNode: true, strike: onLink((link) => link.cut()) },
  { action: 'stall', target: 'the link', isOnNode: true, strike: onLink((link) => link.stall()) },
  {
    action: 'half-close, at the hub,',
    target: 'the link',
    isOnNode: true,
    strike: onLink((link) => link.halfClose('hub')),
  },
  {
    action: 'half-close, at the node,',
    target: 'the link',
    isOnNode: true,
    strike: onLink((link) => link.halfClose('node')),
  },
];

/** A fault is due at a share of the work, not at a time, so that a slow machine meets them all too. */
export function drawFaults(seed: number, count: number) {
  const fault = fc.record({
    kind: fc.constantFrom(...KINDS),
    node: fc.constantFrom(...NODES),
    percent: fc.integer({ min: 1, max: 90 }),
    lastsMs: fc.integer({ min: 200, max: 9000 }),
  });
  return fc
    .sample(fault, { seed, numRuns: count, unbiased: true })
    .map(({ kind: { action, target, isOnNode, strike }, node, percent, lastsMs }) => ({
      action,
      target: isOnNode ? `${target} of ${node}` : target,
      percent,
      lastsMs,
      async inflict(fleet: Fleet) {
        const from = Date.now();
        const end = await strike(fleet, node);
        await sleep(lastsMs);
        await end();
        fleet.struck.push({ target, from, to: Date.now() });
      },
    }))
    .toSorted((a, b) => a.percent - b.percent);
}

export type Fault = ReturnType<typeof drawFaults>[number];
