import { randomBytes } from 'node:crypto';
import {
  type EventData,
  type EventType,
  sessionBusy,
  sessionIdle,
  sessionUsage,
  toolExecuted,
} from '../../protocol/events/index.js';
import type { UnsentEvent } from '../support/simulated-node.js';

export const SESSIONS_PER_NODE = 5;

/** A turn is `session.busy`, then tool calls that each have their usage, then `session.idle`. */
export const EVENTS_PER_TURN = 20;

interface Fact {
  type: string;
  key: string;
  data: EventData;
}

/** The endless events of one node, whose sessions take turns. `keyed` adds `key` and `runId`, as an agent does. */
export function* trafficOf(project: string, { keyed }: { keyed: boolean }): Generator<UnsentEvent, never> {
  const nextId = ascendingIds();
  const sessions = Array.from({ length: SESSIONS_PER_NODE }, () => ({
    sessionId: nextId('ses'),
    runId: randomBytes(4).toString('hex'),
  }));

  for (let step = 0; ; step = (step + 1) % EVENTS_PER_TURN) {
    for (const { sessionId, runId } of sessions) {
      const { type, key, data } = factAt(step, nextId);
      yield keyed ? { type, project, runId, sessionId, key, data } : { type, project, sessionId, data };
    }
  }
}

/** Ids shaped like opencode's. Those rise with time, which decides where they land in an index. */
export function ascendingIds(): (prefix: string) => string {
  const suffix = randomBytes(7).toString('hex');
  let clock = 0;
  return (prefix) => {
    clock = Math.max(clock + 1, (Date.now() % 2 ** 36) * 4096);
    return `${prefix}_${clock.toString(16).padStart(12, '0')}${suffix}`;
  };
}

export function factAt(step: number, nextId: (prefix: string) => string): Fact {
  if (step === 0) return fact(sessionBusy, `busy/${nextId('msg')}`, {});
  if (step === EVENTS_PER_TURN - 1) return turnEnd(nextId('msg'));
  return step % 2 === 1 ? toolCall(nextId('prt')) : usage(nextId('msg'));
}

function toolCall(partId: string): Fact {
  return fact(toolExecuted, `tool/${partId}`, { tool: 'bash', ok: true, title: 'Run the tests' });
}

function usage(messageId: string): Fact {
  const data = { messageId, model: 'openai/o3', tokens: { input: 1840, output: 212 }, costUsd: 0.0054 };
  return fact(sessionUsage, `usage/${messageId}`, data);
}

function turnEnd(id: string): Fact {
  return fact(sessionIdle, `idle/${id}`, {
    turn: {
      id,
      prompts: [],
      report: { status: 'in_progress', summary: '' },
      tree: null,
      error: null,
      interruptedBy: null,
    },
  });
}

/** The types keep the data valid: the hub would skip the projection of any other, and look faster. */
function fact<Data extends EventData>({ type }: EventType<Data>, key: string, data: NoInfer<Data>): Fact {
  return { type, key, data };
}
