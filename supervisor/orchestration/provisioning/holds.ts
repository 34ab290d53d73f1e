import { describeCheck, type EnvCheck } from '../../../protocol/environment/report.js';
import { oneLine } from '../../../protocol/text.js';
import type { Hold } from '../../../protocol/temporal/index.js';
import { type Capability, type HookHandler, on } from '../../core/index.js';
import { type Environments, type Manifests, specChanged } from '../../nodes/index.js';
import { avoidNode, awaitedApprovals, runPlaced, type StoredRun, type Runs } from '../../runs/index.js';
import type { NeedTable, OpenNeed } from './need-table.js';

const HOLD = 'environment';

/** So that a run starts soon after a person has mended its node by hand. */
const RECHECK_MS = 60_000;

export interface HoldDeps {
  runs: Runs;
  table: NeedTable;
  manifests: Manifests;
  checker: Environments['checker'];
}

/** Keeps a run that has not begun `queued` until its project's environment on its node is ready. */
export class EnvironmentHolds implements Capability {
  readonly hookHandlers: HookHandler[];

  constructor(private readonly deps: HoldDeps) {
    const { runs, checker } = deps;
    this.hookHandlers = [
      on(runPlaced, (run) => {
        if (this.update(run)) checker.queueCheck({ nodeId: run.nodeId, project: run.project });
      }),
      on(awaitedApprovals, (run) =>
        run.reason !== HOLD
          ? []
          : this.needsOf(run).flatMap(({ state, approvalId }) =>
              state === 'asking' && approvalId ? [approvalId] : [],
            ),
      ),
      on(avoidNode, (nodeId, project) => checker.reports.get(nodeId, project)?.check.status === 'missing'),
      on(specChanged, (project) => {
        for (const run of runs.table.live()) if (run.project === project) this.update(run);
      }),
    ];
  }

  updateNode(nodeId: string): void {
    const { runs, checker } = this.deps;
    for (const run of runs.table.liveOnNode(nodeId)) {
      if (this.update(run))
        checker.queueCheck({ nodeId, project: run.project }, new Date(Date.now() + RECHECK_MS));
    }
  }

  /** Gives whether the run is held. */
  private update(run: StoredRun): boolean {
    const detail = run.baseTree === null || run.arriving ? this.obstacleTo(run) : undefined;
    const hold: Hold | null = detail === undefined ? null : { state: null, reason: HOLD, detail };
    this.deps.runs.lifecycle.keepHold(run.id, HOLD, hold);
    return hold !== null;
  }

  /** One need serves every project of the node that lacks the same thing. */
  private needsOf({ nodeId, project }: StoredRun): OpenNeed[] {
    const { table, checker } = this.deps;
    const lacking = checker.reports.get(nodeId, project)?.check.needs ?? [];
    return table
      .ofNode(nodeId)
      .filter(
        (open) => open.project === project || lacking.some(({ digest }) => digest === open.need.digest),
      );
  }

  private obstacleTo(run: StoredRun): string | undefined {
    const { nodeId, project } = run;
    const { manifests, checker } = this.deps;

    const report = checker.reports.get(nodeId, project);
    if (!report || !checker.isCurrent(report))
      return report || manifests.specOf(project)
        ? 'The node has yet to check its environment. The run starts when it is ready.'
        : undefined;

    const { check, toFix } = report;
    const opens = this.needsOf(run);
    // A check can pass while the install is only half done.
    const installing = opens.find(({ state }) => state === 'installing');
    if (installing)
      return `Node ${check.node} is installing ${installing.need.package}. The run starts when it is ready.`;
    if (check.status === 'missing') return `${describeFailures(check)} ${adviceOn(check, opens)}`;
    return toFix ? `Node ${check.node} is bringing the project's files up to date.` : undefined;
  }
}

function describeFailures({ node, checks }: EnvCheck): string {
  const failures = checks.filter(({ status }) => status === 'fail').map(describeCheck);
  return `Node ${node} is not ready. ${oneLine(failures.join('; '), 400)}.`;
}

function adviceOn({ node }: EnvCheck, opens: OpenNeed[]): string {
  const deferred = opens.find(({ state, need }) => state === 'approved' && need.awaitsRepository);
  const waiting = deferred
    ? `The approved install of ${deferred.need.package} waits for the repository. `
    : '';
  return waiting + nextStep(node, opens);
}

function nextStep(node: string, opens: OpenNeed[]): string {
  const asking = opens.find(({ state }) => state === 'asking');
  if (asking) return `See \`approvals\`, then \`approve provision ${node} ${asking.need.package}\`.`;
  const canAskAgain = opens.some(({ state, need }) => state === 'declined' && need.command !== null);
  return `The run starts when that is mended.${canAskAgain ? ' `env provision` asks again for the install.' : ''}`;
}
