import * as z from 'zod';
import { Checkout } from '../../protocol/requests/index.js';
import { column, type RowOf, type Store, type Table } from '../core/index.js';

const CHECKOUT_COLUMNS = {
  runId: column.text,
  /** A person has named its base. */
  baseIsNamed: column.flag,
  /** It takes a worktree after all, if it finds a person's uncommitted changes when it begins. */
  avoidsPerson: column.flag,
  /** It begins from its node's files, even if they are behind the latest milestone. */
  ignoresMilestone: column.flag,
  /** The files that were pushed for its last move. */
  moveSnapshot: column.json(Checkout.shape.move),
  /** Its parent's files, pushed for it on another node. */
  parentSnapshot: column.json(Checkout.shape.lent),
};
const BACKGROUND_COLUMNS = { runId: column.text, text: column.text };
const CAUTION_COLUMNS = {
  runId: column.text,
  source: column.text,
  sentences: column.json(z.array(z.string())),
};

export type CheckoutOptions = Omit<RowOf<typeof CHECKOUT_COLUMNS>, 'runId'>;

/** What is kept beside a run's row, as its state does not depend on it. */
export class RunDetails {
  private readonly checkouts: Table<'runCheckouts', typeof CHECKOUT_COLUMNS>;
  private readonly background: Table<'runBackground', typeof BACKGROUND_COLUMNS>;
  private readonly cautions: Table<'runCautions', typeof CAUTION_COLUMNS>;

  constructor(store: Store) {
    this.checkouts = store.table('runCheckouts', CHECKOUT_COLUMNS);
    this.background = store.table('runBackground', BACKGROUND_COLUMNS);
    this.cautions = store.table('runCautions', CAUTION_COLUMNS);
  }

  checkoutOf(runId: string): CheckoutOptions {
    return this.checkouts.get({ runId });
  }

  setCheckout(runId: string, options: Partial<CheckoutOptions>): void {
    this.checkouts.insert({ ...options, runId }, 'update');
  }

  /** What each of its sessions is told after the first prompt, such as the milestones to build on. */
  backgroundOf(runId: string): string[] {
    return this.background.all({ runId }).map(({ text }) => text);
  }

  addBackground(runId: string, text: string | undefined): void {
    if (text) this.background.insert({ runId, text });
  }

  cautionsOf(runId: string, source?: string): string[] {
    return this.cautions
      .all(source === undefined ? { runId } : { runId, source })
      .flatMap(({ sentences }) => sentences);
  }

  /** Replaces those of one source. A node may tell of some after the run's end. */
  setCautions(runId: string, source: string, sentences: string[]): void {
    this.cautions.insert({ runId, source, sentences }, 'update');
  }
}
