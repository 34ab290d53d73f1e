/** Up to this many notifications of one kind are sent singly within WINDOW_MS. */
const BURST = 5;
const WINDOW_MS = 30_000;
/** How long the next ones are gathered before the first summary. */
const GATHER_MS = 3000;

export const NEVER_FOLDED = 'decision';

/** The notifications of one kind that wait for one channel. */
export interface Backlog {
  kind: string;
  count: number;
  oldestAt: number;
}

export type Step = { send: 'one' | 'summary'; kind: string } | { waitUntil: number };

/** Merges a flood into summaries. Each kind is limited separately, so that a flood delays no other kind. */
export class FloodLimiter {
  private readonly sent = new Map<string, { at: number; wasSummary: boolean }[]>();

  /** `backlogs` are sorted, oldest first. */
  next(backlogs: Backlog[], now: number): Step | undefined {
    const steps = backlogs.map((backlog) => this.stepFor(backlog, now));
    const waits = steps.flatMap((step) => ('waitUntil' in step ? step.waitUntil : []));
    return (
      steps.find((step) => 'send' in step) ??
      (waits.length > 0 ? { waitUntil: Math.min(...waits) } : undefined)
    );
  }

  recordSent({ send, kind }: Extract<Step, { send: string }>, now: number): void {
    this.sent.set(kind, [...this.recent(kind, now), { at: now, wasSummary: send === 'summary' }]);
  }

  private stepFor({ kind, count, oldestAt }: Backlog, now: number): Step {
    if (kind === NEVER_FOLDED) return { send: 'one', kind };
    const recent = this.recent(kind, now);
    const summary = recent.findLast(({ wasSummary }) => wasSummary);
    if (!summary && recent.length + count <= BURST) return { send: 'one', kind };

    const due = summary ? summary.at + WINDOW_MS : oldestAt + GATHER_MS;
    return now < due ? { waitUntil: due } : { send: count === 1 ? 'one' : 'summary', kind };
  }

  private recent(kind: string, now: number): { at: number; wasSummary: boolean }[] {
    return (this.sent.get(kind) ?? []).filter(({ at }) => now - at < WINDOW_MS);
  }
}
