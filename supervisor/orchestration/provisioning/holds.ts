import { describeCheck, type EnvCheck } from '../../../protocol/environment/report.js';
import type { Hold } from '../../../protocol/temporal/index.js';
import { oneLine } from '../../../protocol/text.js';
import { type Capability, on } from '../../core/index.js';
import { specChanged } from '../../nodes/index.js';
import { avoidNode, awaitedApprovals, runPlaced, type StoredRun } from '../../runs/index.js';
import type { NeedRow } from './need-table.js';
import { needsChanged, type NeedsDeps } from './needs.js';

const HOLD = 'environment';

/** So that a run starts soon after a person has mended its node by hand. */
const RECHECK_MS = 60_000;

/** Keeps a run that has not begun `queued` until its project's environment on its node is ready. */
export function holdUntilReady(deps: NeedsDeps): Capability {
  const { runs, checker, table, manifests } = deps;
  function updateNode(nodeId: string): void {
    for (const run of runs.table.liveOnNode(nodeId)) {
      if (update(run))
        checker.queueCheck({ nodeId, project: run.project }, new Date(Date.now() + RECHECK_MS));
    }
  }

  /** Gives whether the run is held. */
  function update(run: StoredRun): boolean {
    const detail = run.baseTree === null || run.arriving ? obstacleTo(run) : undefined;
    const hold: Hold | null = detail === undefined ? null : { state: null, reason: HOLD, detail };
    runs.lifecycle.keepHold(run.id, HOLD, hold);
    return hold !== null;
  }

  /** One need serves every project of the node that lacks the same thing. */
  function needsOf({ nodeId, project }: StoredRun): NeedRow[] {
    const lacking = checker.reports.get(nodeId, project)?.check.needs ?? [];
    return table
      .ofNode(nodeId)
      .filter(
        (open) => open.project === project || lacking.some(({ digest }) => digest === open.need.digest),
      );
  }

  function obstacleTo(run: StoredRun): string | undefined {
    const { nodeId, project } = run;
    const report = checker.reports.get(nodeId, project);
    if (!report || !checker.isCurrent(report))
      return report || manifests.specOf(project)
        ? 'The node has yet to check its environment. The run starts when it is ready.'
        : undefined;

    const { check, toFix } = report;
    const opens = needsOf(run);
    // A check can pass while the install is only half done.
    const installing = opens.find(({ state }) => state === 'installing');
    if (installing)
      return `Node ${check.node} is installing ${installing.need.package}. The run starts when it is ready.`;
    if (check.status === 'missing') return `${describeFailures(check)} ${adviceOn(check, opens)}`;
    return toFix ? `Node ${check.node} is bringing the project's files up to date.` : undefined;
  }

  return {
    hookHandlers: [
      on(runPlaced, (run) => {
        if (update(run)) checker.queueCheck({ nodeId: run.nodeId, project: run.project });
      }),
      on(awaitedApprovals, (run) =>
        run.reason !== HOLD
          ? []
          : needsOf(run).flatMap(({ state, approvalId }) =>
              state === 'asking' && approvalId ? [approvalId] : [],
            ),
      ),
      on(needsChanged, updateNode),
      on(avoidNode, (nodeId, project) => checker.reports.get(nodeId, project)?.check.status === 'missing'),
      on(specChanged, (project) => {
        for (const run of runs.table.live()) if (run.project === project) update(run);
      }),
    ],
  };
}

function describeFailures({ node, checks }: EnvCheck): string {
  const failures = checks.filter(({ status }) => status === 'fail').map(describeCheck);
  return `Node ${node} is not ready. ${oneLine(failures.join('; '), 400)}.`;
}

function adviceOn({ node }: EnvCheck, opens: NeedRow[]): string {
  const deferred = opens.find(({ state, need }) => state === 'approved' && need.awaitsRepository);
  const waiting = deferred
    ? `The approved install of ${deferred.need.package} waits for the repository. `
    : '';
  return waiting + nextStep(node, opens);
}

function nextStep(node: string, opens: NeedRow[]): string {
  const asking = opens.find(({ state }) => state === 'asking');
  if (asking) return `See \`approvals\`, then \`approve provision ${node} ${asking.need.package}\`.`;
  const canAskAgain = opens.some(({ state, need }) => state === 'declined' && need.command !== null);
  return `The run starts when that is mended.${canAskAgain ? ' `env provision` asks again for the install.' : ''}`;
}
