// How events look in a chat.
import prettyMilliseconds from 'pretty-ms';
import { type Button, type Card, fieldsFrom, type Tone, workflowLink } from '../../../protocol/cards.js';
import { describeEvent } from '../../../protocol/events/index.js';
import { formatCost } from '../../../protocol/format.js';
import { pageForEvent, PAGES } from '../../../protocol/http/dashboard.js';
import type { Event, Run, Session } from '../../../protocol/records/index.js';
import { oneLine, shorten } from '../../../protocol/text.js';

const MOST_LISTED = 12;
const LONGEST_OUTPUT = 700;

export interface Rendering {
  card: Card;
  tone: Tone | undefined;
  /** It is shown in the channel, and not only in its run's thread. */
  prominent: boolean;
}

/** An event with a tone is prominent. One that is not listed is headed by its type. */
const HEADLINES: Record<string, [headline: string, tone?: Tone]> = {
  'run.started': ['run started'],
  'run.handover': ['handover'],
  'run.waiting': ['a person is needed', 'attention'],
  'run.done': ['run done', 'good'],
  'run.failed': ['run failed', 'bad'],
  'run.killed': ['run killed', 'muted'],
  'gate.failed': ['a gate does not hold', 'attention'],
  'task.completed': ['task completed'],
  'session.idle': ['session idle'],
  'session.error': ['session error', 'bad'],
  'session.compacted': ['session compacted'],
  'job.finished': ['job finished'],
  'node.offline': ['node offline', 'bad'],
  'node.degraded': ['node degraded', 'attention'],
  'alert.raised': ['alert', 'bad'],
  'approval.requested': ['approval needed', 'attention'],
  'budget.warning': ['budget nearly spent', 'attention'],
  'budget.exceeded': ['budget spent', 'bad'],
  'usage.limited': ['usage limit', 'muted'],
  'cost.forecast': ['a limit is in sight', 'attention'],
  'cost.daily': ["today's spend", 'attention'],
  'env.check.fail': ['environment check failed', 'bad'],
  'env.drift.detected': ['files have drifted'],
  'env.provision.complete': ['provisioned'],
  'agent-md.updated': ['AGENT.md updated'],
  'env.provision.failed': ['install failed', 'bad'],
  'env.provision.manual_required': ['an admin is needed', 'attention'],
  'plan.finished': ['plan finished', 'muted'],
};

function headlineOf({ type }: Event, isStuck: boolean): [string, Tone | undefined] {
  const [headline, tone] = HEADLINES[type] ?? [type];
  if (!isStuck) return [headline, tone];
  return [{ 'run.started': 'still queued', 'run.changed': 'run held up' }[type] ?? headline, 'attention'];
}

function tokensOf({ contextTokens, contextLimit }: Session): string | null {
  if (contextTokens === null) return null;
  const [used, limit] = [contextTokens, contextLimit].map((count) => count?.toLocaleString('en'));
  return contextLimit
    ? `${used} / ${limit} (${Math.floor((100 * contextTokens) / contextLimit)}%)`
    : `${used}`;
}

function duration(milliseconds: number): string {
  return prettyMilliseconds(milliseconds, { secondsDecimalDigits: 0, unitCount: 2 });
}

function fieldsOf({ node }: Event, run: Run | undefined, session: Session | undefined): Card['fields'] {
  const task = session?.currentTask ?? run?.goal;
  return fieldsFrom({
    Run: run?.id,
    Node: node,
    Task: task && oneLine(task, 200),
    Tokens: session && tokensOf(session),
    Compactions: session && String(session.compactions),
    Duration:
      run &&
      duration((run.endedAt === null ? Date.now() : Date.parse(run.endedAt)) - Date.parse(run.createdAt)),
    Cost: typeof run?.costUsd === 'number' ? formatCost(run) : null,
  });
}

const MOST_CAUTIONS = 5;

function runButtons({ id, state, reason, endedAt, role, result }: Run): Button[] {
  const button = (label: string): Button => ({ label, command: label.toLowerCase(), args: [id] });
  if (endedAt !== null)
    return state === 'done' ? [button(role === null || result === null ? 'Diff' : 'Status')] : [];
  if (reason === 'approval' || reason === 'budget')
    return [{ label: 'Approvals', command: 'approvals', args: [] }, button('Kill')];
  if (reason === 'gate') return ['Resume', 'Kill'].map(button);
  return (state === 'queued' ? ['Kill'] : ['Resume', 'Restart', 'Kill']).map(button);
}

function notesOf(event: Event, run: Run | undefined, stuckMs: number | null): string[] {
  const { type, data } = event;
  const outcome = run?.result ? shorten(run.result, 1500) : data.summary;
  const descriptions = [type === 'run.done' ? outcome : null, describeEvent(event, 800)];
  const notes =
    stuckMs === null
      ? descriptions
      : [type === 'run.started' ? run?.detail : descriptions[1], `It has been so for ${duration(stuckMs)}.`];
  return [...notes, ...(type === 'run.done' ? (run?.cautions.slice(0, MOST_CAUTIONS) ?? []) : [])]
    .filter((note) => typeof note === 'string')
    .filter(Boolean);
}

export function renderEvent(
  event: Event,
  { run, session, stuckMs }: { run: Run | undefined; session: Session | undefined; stuckMs: number | null },
): Rendering {
  const [headline, tone] = headlineOf(event, stuckMs !== null);
  const { output } = event.data;
  const isProminent = tone !== undefined;
  const wantsButtons = isProminent || event.type === 'session.idle';

  const card: Card = {
    title: `${event.project ?? event.node ?? 'Hal'}: ${headline}`,
    notes: notesOf(event, run, stuckMs),
    fields: fieldsOf(event, run, session),
    preformatted:
      typeof output === 'string' ? output.slice(-LONGEST_OUTPUT).replace(/^[\udc00-\udfff]/, '') : undefined,
    buttons: run && wantsButtons ? runButtons(run) : [],
    link: workflowLink(run?.temporalUrl ?? null),
    page: pageForEvent(event),
  };
  return { card, tone, prominent: isProminent };
}

/** `listed` are the first few of `count` events of one type. */
export function renderSummary(listed: Event[], count: number, isStuck: boolean): Rendering {
  const [first] = listed;
  const [headline, tone] = first ? headlineOf(first, isStuck) : [];
  const lines = listed
    .slice(0, MOST_LISTED)
    .map((event) => [event.project ?? event.node, describeEvent(event, 100)].filter(Boolean).join(': '));
  const more =
    count > lines.length
      ? [`… and ${count - lines.length} more. \`logs --type ${first?.type}\` has them all.`]
      : [];

  const isApproval = typeof first?.data.approvalId === 'string';
  const button = isApproval
    ? { label: 'Approvals', command: 'approvals' }
    : { label: 'Status', command: 'status' };
  return {
    card: {
      title: `${count} × ${headline}`,
      notes: [...lines, ...more],
      buttons: [{ ...button, args: [] }],
      page: PAGES.overview,
    },
    tone,
    prominent: true,
  };
}
