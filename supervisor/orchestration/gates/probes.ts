import { sha256 } from '../../../platform/hash.js';
import type { Gate } from '../../../protocol/config/gates.js';
import { commandTimeoutMsOf } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { describeJobEnd } from '../../../protocol/events/index.js';
import { findMissingFiles, GATE_JOB, requestKey, startGateJob } from '../../../protocol/requests/index.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import type { StoredRun } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import { type Finding, nameOf } from './outcomes.js';

/** Null if the gate holds. After `running`, a job of the run will end. */
type Probe = Finding | null | 'running';

/** Finds out whether gates hold. Within one round, a command is run once. It throws if the node cannot be asked. */
export function gateProbe(
  deps: OrchestrationServices,
): (gate: Gate, run: StoredRun, round: number) => Promise<Probe> {
  const { hub, milestones, jobs, runs, nodes } = deps;

  async function probeFile(path: string, run: StoredRun, round: number): Promise<Probe> {
    const args = {
      project: run.project,
      paths: [path],
      milestone: runs.details.checkoutOf(run.id).ignoresMilestone ? null : milestones.aheadOf(run),
    };
    const key = requestKey(run.id, `gate/${round}/${digestOf(path)}`);
    const missing = await hub.request(run.nodeId, findMissingFiles, key, args);
    return missing.paths.length === 0
      ? null
      : { problem: `${path} is missing.`, remedy: `Create it in ${placeOf(run)}.` };
  }

  async function probeCommand(command: string, run: StoredRun, round: number): Promise<Probe> {
    const { id: runId, epoch, project } = run;
    // One of an earlier round may be using the directory.
    if (jobs.runningOf(runId).length > 0) return 'running';

    const timeoutMs = commandTimeoutMsOf(runs.configOf(project));
    const end = await jobs.runToEnd(`${GATE_JOB}${runId}-${epoch}-${round}-${digestOf(command)}`, (jobId) =>
      hub.request(run.nodeId, startGateJob, jobId, { runId, epoch, project, jobId, command, timeoutMs }),
    );
    if (!end) return 'running';
    if (end.exitCode === 0) return null;

    const output = oneLine(end.output.slice(-300), 300);
    const lag = milestones.aheadOf(run) ? ' That checkout may be behind the latest milestone.' : '';
    return {
      problem: sentence(`\`${oneLine(command, 80)}\` ${describeJobEnd(end)}${output && `: ${output}`}`),
      remedy: `Make it pass in ${placeOf(run)}.${lag}`,
    };
  }

  function probeMilestone(project: string): Probe {
    const latest = milestones.table.latestOf(project);
    if (latest?.objection === 'checks_weakened')
      return {
        problem: `The milestone of ${project} is unverified. ${latest.problem}`,
        remedy: latest.remedy ?? '',
      };
    if (latest) return null;
    return {
      problem: `${project} has no milestone.`,
      remedy: `Have a run of it end done: \`halctl start ${project}\`.`,
    };
  }

  function placeOf({ nodeId, project }: StoredRun): string {
    return `${nodes.directoryOf(nodeId, project)} on node ${nodes.get(nodeId)?.name}`;
  }

  return async (gate, run, round) => {
    try {
      if (gate.file !== undefined) return await probeFile(gate.file, run, round);
      if (gate.command !== undefined) return await probeCommand(gate.command, run, round);
      return probeMilestone(gate.milestone ?? '');
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.isTemporary) throw error;
      return { problem: `The ${nameOf(gate)} could not be checked. ${error.message}`, remedy: error.hint };
    }
  };
}

function digestOf(text: string): string {
  return sha256(text, 8);
}
