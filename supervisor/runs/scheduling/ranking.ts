import type { Node } from '../../../protocol/records/index.js';

export interface Candidate<Facts = Node> {
  node: Facts;
  /** The one that the run needs. */
  harness: 'ready' | 'unavailable' | 'missing';
  /** Its checkout may hold work that no other has. */
  workedLast: boolean;
  isAvoided: boolean;
  load: number;
}

type Ranked = Candidate<Pick<Node, 'draining' | 'status' | 'needsUpgrade' | 'maxRuns'>>;

/** What speaks against a node, the weightiest first. A sleeping laptop keeps its project: unreachable is not dead. */
function penaltyOf({ node, harness, workedLast, isAvoided, load }: Ranked): number {
  const isFull = load >= (node.maxRuns ?? Infinity);
  const faults = [
    harness === 'missing',
    node.draining,
    !workedLast,
    harness === 'unavailable',
    node.status === 'offline' || node.needsUpgrade,
    isAvoided,
    node.status === 'degraded',
    isFull,
  ];
  return faults.reduce((sum, fault) => 2 * sum + Number(fault), 0);
}

export function bestOf<Entry extends Ranked>(candidates: Entry[]): Entry | undefined {
  return candidates.toSorted((a, b) => penaltyOf(a) - penaltyOf(b) || a.load - b.load)[0];
}

/** Ignores load, which would send a waiting run back and forth. */
export function isClearlyBetter(candidate: Ranked, other: Ranked): boolean {
  return penaltyOf(candidate) < penaltyOf(other);
}
