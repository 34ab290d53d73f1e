import { type Event, isFinal, type Run } from '../../../protocol/records/index.js';

/** For what a run's node is asked. A run's events say too little of it, so it is also polled while the run lives. */
export function askingNode(
  run: Run,
  pollMs: number,
): { concerns: (event: Event) => boolean; restMs: number; pollMs: number | false } {
  return {
    concerns: ({ runId, type, node }) => runId === run.id || (type === 'node.online' && node === run.node),
    restMs: pollMs / 3,
    pollMs: !isFinal(run.state) && pollMs,
  };
}
