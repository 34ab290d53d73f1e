import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Usage } from '../../protocol/events/index.js';
import { costOf, toMicro } from '../../protocol/money.js';
import type { Grant } from '../../protocol/requests/index.js';
import { interruptedError } from './interruption.js';
import type { SessionRecord } from './record.js';

type AllowanceState = SessionRecord['allowance'];

const NO_ALLOWANCE: AllowanceState = { ceiling: 0, lasts: false, ask: null };

/** Enough model calls to cover a restart of hal-agent. They are spared only while a great many more would fit. */
const SPARE_CALLS = 2;
const SPARE_MARGIN = 20;
const SMALLEST_CALL = toMicro(0.1);

export interface AllowanceDeps {
  /** `ask` and `giveBack` are emitted after all usage so far, so that the hub charges correctly. */
  ask(askId: string): void;
  giveBack(): void;
  save(): void;
}

export function stateAfterGrant(spent: number, { usd, lasts }: Grant): AllowanceState {
  return { ceiling: usd === null ? null : spent + toMicro(usd), lasts, ask: null };
}

/** What a session and its descendants may spend without the supervisor. Every model call but a spare one passes `admit` first. */
export class Allowance {
  /** How often the waiting calls were refused. A call that is on its way to `admit` can tell by this that it is one of them. */
  interrupts = 0;

  private readonly costs = new Map<string, number>();
  private readonly changes = new EventEmitter<{ changed: []; interrupted: [] }>().setMaxListeners(0);
  private spent = 0;
  private largestCost = SMALLEST_CALL;

  /** After a gap in the harness's events, `spent` is too low until the history has been read. */
  constructor(
    private readonly record: SessionRecord,
    private readonly deps: AllowanceDeps,
    private isUpToDate: boolean,
  ) {
    // A crash may have lost the grant for a stored ask. The hub answers each id once, so use a new id.
    const { ask } = record.allowance;
    if (ask) record.allowance = { ...NO_ALLOWANCE, ask: { ...ask, id: randomUUID() } };
  }

  get isWaiting(): boolean {
    return this.changes.listenerCount('changed') > 0;
  }

  /** How many calls the harness may make unasked, should it find hal-agent gone. */
  get spareCalls(): number {
    const { ceiling } = this.record.allowance;
    return ceiling === null || ceiling - this.spent > SPARE_MARGIN * this.largestCost ? SPARE_CALLS : 0;
  }

  addUsage(usage: Usage): void {
    const cost = usage.beforeRunAt === undefined ? costOf(usage, this.record).microUsd : 0;
    this.largestCost = Math.max(this.largestCost, cost);
    this.spent += cost - (this.costs.get(usage.messageId) ?? 0);
    this.costs.set(usage.messageId, cost);
  }

  setUpToDate(isUpToDate: boolean): void {
    this.isUpToDate = isUpToDate;
    this.changes.emit('changed');
  }

  /** Resolves when the call may be made, however long that takes. It rejects if the turn is interrupted first. */
  admit(mayCall: () => boolean = () => this.mayCall()): Promise<void> {
    return new Promise((resolve, reject) => {
      const unsubscribe = (): unknown => this.changes.off('changed', check).off('interrupted', refuse);
      const check = (): void => {
        if (!mayCall()) return;
        unsubscribe();
        resolve();
      };
      const refuse = (): void => {
        unsubscribe();
        reject(interruptedError());
      };
      this.changes.on('changed', check).on('interrupted', refuse);
      check();
    });
  }

  refuseWaitingCalls(): void {
    this.interrupts++;
    this.changes.emit('interrupted');
  }

  /** What was spent since the ask counts against the grant: the hub may not have seen it yet. It may have seen a lower figure, too. */
  grant(askId: string, grant: Grant): void {
    const { ask } = this.record.allowance;
    if (ask?.id !== askId) return;
    this.setState(stateAfterGrant(Math.min(ask.spent, this.spent), grant));
    this.changes.emit('changed');
  }

  onTurnEnded(): void {
    this.refuseWaitingCalls();
    if (!this.record.allowance.lasts) this.giveBack();
  }

  /** Returns the unspent allowance and withdraws an open ask. A waiting call then asks again. */
  giveBack(): void {
    const { ceiling, ask } = this.record.allowance;
    if (ceiling === 0 && ask === null) return;
    this.setState(NO_ALLOWANCE);
    this.deps.giveBack();
    this.changes.emit('changed');
  }

  private mayCall(): boolean {
    if (!this.isUpToDate) return false;
    const { ceiling, ask } = this.record.allowance;
    if (ceiling === null || this.spent < ceiling) return true;

    const open = ask ?? { id: randomUUID(), spent: this.spent };
    if (ask === null) this.setState({ ...NO_ALLOWANCE, ask: open });
    // Emit an open ask again, as it may predate a restart. The hub drops duplicates.
    this.deps.ask(open.id);
    return false;
  }

  private setState(state: AllowanceState): void {
    this.record.allowance = state;
    this.deps.save();
  }
}
