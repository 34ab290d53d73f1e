// What piles up beside the records that are kept. A run's report reads the same afterwards, but for the checks' feedback.
import { type Compilable, type RawBuilder, sql, type SqlBool } from 'kysely';
import { DAY_MS } from '../../../protocol/durations.js';
import type { ChatButtonsSchema, ChatMessagesSchema, ChatRepliesSchema } from '../../chat/index.js';
import type { ChecksSchema } from '../../checks/index.js';
import {
  queryBuilder,
  type SchemaOf,
  type Store,
  TEMPORAL_DESTINATIONS,
  type WorkflowsSchema,
} from '../../core/index.js';
import { FORECAST_HISTORY_MS, type QUARTER_COLUMNS } from '../../cost/index.js';
import { type JobsSchema, REPORTED_JOBS } from '../../nodes/index.js';
import type { ApprovalRow, MessagesSchema, RunServices, RunsSchema } from '../../runs/index.js';
import { sessionSteps } from './sessions.js';
import { ROWS_IN_A_STEP } from './slices.js';

const BUTTONS_KEPT_MS = 90 * DAY_MS;

/** Null would make the check one that has passed. */
const PRUNED_FEEDBACK = 'This feedback was deleted after retention_days.';

type Tables = RunsSchema &
  MessagesSchema &
  JobsSchema &
  ChecksSchema &
  ChatMessagesSchema &
  ChatRepliesSchema &
  ChatButtonsSchema &
  WorkflowsSchema &
  SchemaOf<'spendQuarters', typeof QUARTER_COLUMNS> & {
    approvals: ApprovalRow;
    outbox: { destination: string };
  };
const db = queryBuilder<Tables>();

/** A delete or an update that can be narrowed to some rows. */
interface Change {
  where(condition: RawBuilder<SqlBool>): Compilable;
}

/** Prunes each table in small transactions. */
export function* recordSteps(
  { store, registry }: Pick<RunServices, 'store' | 'registry'>,
  cutOff: string,
): Generator<number> {
  yield* jobSteps(store, cutOff);
  yield* checkSteps(store, cutOff);
  yield* sessionSteps(store, cutOff);
  yield* chatSteps(store, cutOff);
  yield* workflowSteps(store, cutOff, registry.transientTypes());

  // Hal's own, which only woke a session. People's are in the report.
  const wakeMessages = db.deleteFrom('messages').where('author', 'is', null);
  yield* sweep(store, 'messages', wakeMessages.where(hasEndedBefore(cutOff, 'messages.runId')));
  yield* quarterSteps(store);
}

function hasEndedBefore(cutOff: string, runIdColumn: string): RawBuilder<SqlBool> {
  const run = db.selectFrom('runs').select('id').where('id', '=', sql.ref<string>(runIdColumn));
  return sql`exists ${run.where('endedAt', '<', cutOff)}`;
}

function* jobSteps(store: Store, cutOff: string): Generator<number> {
  const isDue = sql<SqlBool>`output is not null and ${hasEndedBefore(cutOff, 'jobs.runId')}`;
  const oldestReported = db
    .selectFrom('jobs as newer')
    .select('newer.rowid')
    .where('newer.runId', '=', sql.ref<string>('jobs.runId'))
    .orderBy('newer.rowid', 'desc')
    .limit(1)
    .offset(REPORTED_JOBS - 1);
  yield* sweep(store, 'jobs', db.deleteFrom('jobs').where(isDue).where('rowid', '<', oldestReported));
  yield* sweep(store, 'jobs', db.updateTable('jobs').set({ output: null }).where(isDue));
}

/** The feedback of a run's last attempt stays, as it says why the run did not get done. */
function* checkSteps(store: Store, cutOff: string): Generator<number> {
  const isOld = hasEndedBefore(cutOff, 'checkAttempts.runId');
  const laterAttempt = db
    .selectFrom('checkAttempts as later')
    .select('later.id')
    .where('later.runId', '=', sql.ref<string>('checkAttempts.runId'))
    .where('later.rowid', '>', sql.ref<number>('checkAttempts.rowid'));
  const earlierAttempt = db
    .selectFrom('checkAttempts')
    .select('id')
    .where('id', '=', sql.ref<string>('checkResults.attemptId'))
    .where(isOld)
    .where((eb) => eb.exists(laterAttempt));
  const feedback = db
    .updateTable('checkResults')
    .set({ feedback: PRUNED_FEEDBACK })
    .where('feedback', '!=', PRUNED_FEEDBACK);
  yield* sweep(
    store,
    'checkResults',
    feedback.where((eb) => eb.exists(earlierAttempt)),
  );

  // The run itself has the account that counts.
  const accounts = db.updateTable('checkAttempts').set({ account: null }).where('account', 'is not', null);
  yield* sweep(store, 'checkAttempts', accounts.where(isOld));
}

function* chatSteps(store: Store, cutOff: string): Generator<number> {
  // A decision redraws its approval's messages.
  const openOrRecent = db
    .selectFrom('approvals')
    .select('id')
    .where('id', '=', sql.ref<string>('chatMessages.approvalId'))
    .where((eb) => eb('state', '=', 'pending').or('createdAt', '>=', cutOff));
  const messages = db
    .deleteFrom('chatMessages')
    .where((eb) => eb('runId', 'is', null).or(hasEndedBefore(cutOff, 'chatMessages.runId')))
    .where((eb) => eb.not(eb.exists(openOrRecent)));
  yield* sweep(store, 'chatMessages', messages);
  yield* sweep(
    store,
    'chatReplies',
    db.deleteFrom('chatReplies').where(hasEndedBefore(cutOff, 'chatReplies.runId')),
  );

  const expired = db
    .selectFrom('chatButtons')
    .select('id')
    .where('madeAt', '<', Date.now() - BUTTONS_KEPT_MS);
  yield* repeat(store, db.deleteFrom('chatButtons').where('id', 'in', expired.limit(ROWS_IN_A_STEP)));
}

/** A start or a signal that is still in the outbox reads its workflow's row. */
function workflowSteps(store: Store, cutOff: string, types: string[]): Generator<number> {
  const queued = db
    .selectFrom('outbox')
    .select('destination')
    .where('destination', '=', sql<string>`${TEMPORAL_DESTINATIONS} || workflows.key`);
  const closed = db.deleteFrom('workflows').where('closedAt', '<', cutOff).where('type', 'in', types);
  return sweep(
    store,
    'workflows',
    closed.where((eb) => eb.not(eb.exists(queued))),
  );
}

/** Only the forecast reads the spend by quarter of an hour. */
function quarterSteps(store: Store): Generator<number> {
  const old = db
    .selectFrom('spendQuarters')
    .select(['team', 'project', 'start'])
    .where('start', '<', Date.now() - FORECAST_HISTORY_MS)
    .limit(ROWS_IN_A_STEP);
  return repeat(store, db.deleteFrom('spendQuarters').where(sql<SqlBool>`(team, project, start) in ${old}`));
}

/** Walks the table by row number, so that a step is short however many rows stay. */
function* sweep(store: Store, table: keyof Tables, change: Change): Generator<number> {
  const rows = queryBuilder<Record<string, { rowid: number }>>()
    .selectFrom(table)
    .select('rowid as position');
  for (let after = 0; ;) {
    const last = store.queries
      .all(rows.where('rowid', '>', after).orderBy('rowid').limit(ROWS_IN_A_STEP))
      .at(-1);
    if (!last) return;
    const inBatch = change.where(sql`rowid > ${after} and rowid <= ${last.position}`);
    after = last.position;
    yield store.transaction(() => store.queries.run(inBatch));
  }
}

/** For a table with no row numbers. `deletion` takes one step's rows. */
function* repeat(store: Store, deletion: Compilable): Generator<number> {
  for (let deleted = ROWS_IN_A_STEP; deleted === ROWS_IN_A_STEP;) {
    deleted = store.transaction(() => store.queries.run(deletion));
    yield deleted;
  }
}
