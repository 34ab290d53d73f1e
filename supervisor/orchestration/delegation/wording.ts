// What sessions are told about the runs above and below them.
import { shortCommit } from '../../../protocol/format.js';
import type { Plan } from '../../../protocol/records/plans.js';
import { snapshotRef } from '../../../protocol/requests/index.js';
import { isReadOnly } from '../../../protocol/roles/role.js';
import { oneLine, shorten } from '../../../protocol/text.js';
import type { StoredRun } from '../../runs/index.js';
import type { Delegate } from './family.js';

/** All results of a plan go into one prompt. */
const PLAN_CHARACTERS = 40_000;

export function backgroundFor(duty: 'delegate' | 'conversation'): string {
  return duty === 'delegate'
    ? 'Another session has delegated this to you. It gets your last message and nothing else, so put your whole result there.'
    : 'You are handed to a person. Each message with which you end a turn goes to them, and their answer comes back. ' +
        'When you have all that you need, call hal_report with done. The session that started you then gets your last message.';
}

export function returnRefOf(runId: string, commit: string): string {
  return snapshotRef(runId, `result-${commit.slice(0, 12)}`);
}

export function describeStart(child: Delegate, caller: StoredRun, node: string): string {
  const next =
    child.kind === 'conversation'
      ? 'It is handed to a person, and you will get the outcome.'
      : 'Do not poll it: delegate more, or end your turn. You will get a message with its result.';
  return `Run ${child.id} (${child.role}) has started on ${node}. ${describeFiles(child, caller)} ${next}`;
}

function describeFiles(child: Delegate, caller: StoredRun): string {
  const reads = isReadOnly(child.roleDefinition);
  if (child.nodeId !== caller.nodeId && !child.hasParentSnapshot)
    return "It has that node's own checkout, without your changes, as the project's `publish` is off.";
  if (reads)
    return child.workspace === 'guest'
      ? 'It reads your files.'
      : 'It reads a copy of your files as they are now.';
  return child.workspace === 'guest'
    ? 'It works in your directory.'
    : 'It works on a branch of its own, from your last commit.';
}

/** `remote` is the project's. */
export function describeOutcome(child: Delegate, remote: string, limit: number = Infinity): string {
  const { id, role, goal, state, reason, detail, result, summary } = child;
  const head = `Run ${id} (${role}), which you asked "${oneLine(goal ?? '', 120)}",`;
  const said = shorten(result ?? summary ?? '', limit);
  if (child.endedAt === null) return `${head} is still at work. You will get its result.`;
  if (state === 'done')
    return join(
      `${head} is done.`,
      describeWork(child, remote),
      said ? `Its result:\n\n${said}` : 'It said nothing.',
    );

  const ending = state === 'killed' ? 'was killed' : `has failed (${reason})`;
  return join(`${head} ${ending}.`, detail, describeLeftovers(child), said && `Its last words:\n\n${said}`);
}

export function describeWork(child: Delegate, remote: string): string | null {
  const { id, resultCommit: commit, branch, verified, reason, detail, hasParentSnapshot, notice } = child;
  if (commit === null || isReadOnly(child.roleDefinition)) return null;

  if (reason === 'no_changes') return 'It made no changes.';

  const work = `${detail ? `${detail} ` : ''}Its ${verified ? 'verified' : 'unverified'} work is the commit ${shortCommit(commit)}`;
  if (child.workspace === 'guest') return `${work}, in your directory.`;
  if (hasParentSnapshot && notice === null)
    return `${work}, not merged. \`git fetch ${remote} ${returnRefOf(id, commit)}\` brings it.`;
  return join(`${work}, not merged, from the branch ${branch} on its node.`, notice);
}

function describeLeftovers(child: Delegate): string | null {
  if (child.sessionId === null || isReadOnly(child.roleDefinition)) return null;
  return `Whatever it has changed is still in ${child.workspace === 'guest' ? 'your directory' : `${child.worktree} on its node`}.`;
}

export function describePlan(
  { id, state, branch, tasks }: Plan,
  resultOf: (runId: string) => string | null,
  limit: number = PLAN_CHARACTERS,
): string {
  if (state === 'running') return `Plan ${id} is still running. You will get its results.`;
  const lines = tasks.map((task) => {
    const said = task.state === 'done' ? (resultOf(task.runId ?? '') ?? task.detail) : task.detail;
    return `- ${task.id}: ${task.state}. ${shorten(said ?? '', Math.ceil(limit / tasks.length))}`.trim();
  });
  const ending = { done: 'is done', failed: 'has failed', cancelled: 'was cancelled' }[state];
  return [
    `Plan ${id} ${ending}. The tasks that are done are merged into the branch ${branch}, and not into your files. Merge it, or have a builder do that, before you build on it or have it judged.`,
    ...lines,
  ].join('\n');
}

function join(...parts: (string | null)[]): string {
  return parts.filter(Boolean).join(' ');
}
