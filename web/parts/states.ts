import { type Cell, textOf, type Tone } from '../../protocol/cards.js';
import { stateCell } from '../../protocol/commands/index.js';
import type { Run } from '../../protocol/records/index.js';

/** A terminal leaves work in progress plain. A page, where colour is the first thing read, marks it. */
export type Colour = Tone | 'active';

export interface Mark {
  text: string;
  tone: Colour;
}

/** The states of runs, tasks, plans, sessions, nodes and checks. Any other is muted. */
const STATES: Record<Exclude<Colour, 'muted'>, string[]> = {
  active: ['working', 'handover', 'verifying', 'running', 'publishing', 'busy'],
  good: ['done', 'current', 'online', 'ready', 'pass', 'passed', 'approved', 'answered'],
  attention: ['waiting', 'paused', 'asking', 'degraded', 'warn', 'no_node'],
  bad: ['failed', 'held', 'error', 'offline', 'unreachable', 'missing', 'fail'],
};

export function markOf(state: string, text: string = state): Mark {
  const colours = ['active', 'good', 'attention', 'bad'] as const;
  return {
    text: text.replaceAll('_', ' '),
    tone: colours.find((colour) => STATES[colour].includes(state)) ?? 'muted',
  };
}

/** A run that is done may still call for attention, as when its checks were weakened. */
export function markOfCell(state: string, cell: Cell): Mark {
  const mark = markOf(state, textOf(cell));
  return typeof cell !== 'string' && cell.tone === 'attention' ? { ...mark, tone: cell.tone } : mark;
}

export function runMark(run: Run): Mark {
  return markOfCell(run.state, stateCell(run));
}
