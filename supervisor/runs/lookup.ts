import type { EventFilter } from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import { binds, caveatsOf, findHarness } from '../../protocol/harnesses.js';
import { toUsd } from '../../protocol/money.js';
import { isFinal, type Run } from '../../protocol/records/index.js';
import { didYouMean, matchName, oneLine } from '../../protocol/text.js';
import { type Actor, maySee } from '../core/index.js';
import { requireProject } from '../nodes/index.js';
import { awaitedApprovals, extendRunRecord } from './hooks.js';
import { dutyOf, type StoredRun } from './run.js';
import type { RunParts } from './runs.js';

const MOST_LISTED = 20;

/** Finds runs by what people type, and shows them as the API's records. */
export class RunLookup {
  constructor(private readonly deps: RunParts) {}

  project(typed: string, actor: Actor): string {
    return requireProject(typed, this.projectNames(actor));
  }

  optionalProject(typed: string | undefined, actor: Actor): string | undefined {
    return typed === undefined ? undefined : this.project(typed, actor);
  }

  /** Refuses a filter that names an unknown project or run, as an empty log would hide the slip. */
  eventFilter(typed: EventFilter, actor: Actor): EventFilter {
    const run = typed.run === undefined ? undefined : this.byId(typed.run, actor).id;
    return { ...typed, run, project: this.optionalProject(typed.project, actor) };
  }

  byId(id: string, actor: Actor): StoredRun {
    const run = this.deps.table.find(id);
    if (run && maySee(actor, run.project)) return run;
    throw new HalError('unknown_target', `There is no run "${id}".`);
  }

  /** The one run that a target names, if there is any. */
  resolve(target: string, actor: Actor): { project: string; run: StoredRun | undefined } {
    const { project, runs } = this.resolveAll(target, actor);
    if (runs.length < 2) return { project, run: runs[0] };
    const choices = runs
      .slice(0, MOST_LISTED)
      .map(({ id, state, goal }) => `${id} (${state}: ${oneLine(goal ?? 'no goal', 40)})`);
    throw new HalError('ambiguous_target', `${project} has ${runs.length} live runs: ${choices.join(', ')}.`);
  }

  /** A project means its live top-level runs, else its latest. */
  resolveAll(target: string, actor: Actor): { project: string; runs: StoredRun[] } {
    const run = this.deps.table.find(this.deps.sessions.get(target)?.runId ?? target);
    if (run && maySee(actor, run.project)) return { project: run.project, runs: [run] };

    const known = this.projectNames(actor);
    const project = matchName(target, known);
    if (project !== undefined) {
      const live = this.deps.table.liveOf(project).filter(({ parentId }) => parentId === null);
      const latest = this.deps.table.latestOf(project);
      return { project, runs: live.length > 0 || !latest ? live : [latest] };
    }
    throw new HalError(
      'unknown_target',
      `There is no project, run or session "${target}".`,
      didYouMean(target, known),
    );
  }

  run(target: string, actor: Actor): StoredRun {
    const { project, run } = this.resolve(target, actor);
    if (run) return run;
    throw new HalError('unknown_target', `${project} has no run yet.`, 'Start one with `halctl start`.');
  }

  liveRun(target: string, actor: Actor): StoredRun {
    const run = this.run(target, actor);
    if (isFinal(run.state))
      throw new HalError('run_finished', `Run ${run.id} on ${run.project} has ended: it is ${run.state}.`);
    return run;
  }

  recordOf(runId: string): Run {
    const run = this.deps.table.get(runId);
    const { id, project, state, reason, detail, notice, goal, verify, model, branch, summary } = run;
    const node = this.deps.nodes.get(run.nodeId);
    const offer = run.endedAt === null ? findHarness(node?.harnesses ?? [], run.harness) : undefined;
    const record: Run = {
      id,
      project,
      node: node?.name ?? run.nodeId,
      state,
      reason,
      detail,
      approvalIds:
        run.endedAt === null && reason !== null ? this.deps.hooks.call(awaitedApprovals, run).flat() : [],
      resumesAt: null,
      notice,
      cautions: this.deps.details.cautionsOf(id),
      gates: [],
      goal,
      verify,
      harness: run.harness,
      caveats: offer ? caveatsOf(offer, binds(this.deps.configOf(project).permissions ?? [])) : [],
      model,
      role: run.role,
      sessionId: run.sessionId,
      sessionIds: this.deps.sessions.rootIdsOf(id),
      ...this.deps.sessions.costOfRuns(this.deps.table.familyOf(id)),
      budgetUsd: run.budget === null ? null : toUsd(run.budget),
      branch,
      worktree: run.worktree,
      base: run.base,
      baseCommit: run.baseCommit,
      commit: run.resultCommit,
      verified: run.verified,
      summary,
      result: run.result,
      parentId: run.parentId,
      origin: { kind: run.origin, by: run.startedBy },
      duty: dutyOf(run),
      planId: run.planId,
      ...this.deps.registry.linkTo(id),
      createdAt: run.createdAt,
      endedAt: run.endedAt,
    };
    return Object.assign(record, ...this.deps.hooks.call(extendRunRecord, run));
  }

  private projectNames(actor: Actor): string[] {
    return [...this.deps.nodes.projectNames(), ...this.deps.table.projectNames()].filter((project) =>
      maySee(actor, project),
    );
  }
}
