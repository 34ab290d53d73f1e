import { createHash } from 'node:crypto';
import type { Gate } from '../../../protocol/config/gates.js';
import { commandTimeoutMsOf } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { describeJobEnd } from '../../../protocol/events/index.js';
import { findMissingFiles, GATE_JOB, requestKey, startGateJob } from '../../../protocol/requests/index.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import type { Hub, Jobs, NodeTable } from '../../nodes/index.js';
import type { StoredRun, Runs } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';
import { type Finding, nameOf } from './outcomes.js';

export interface ProbeDeps {
  hub: Hub;
  jobs: Jobs;
  milestones: Milestones;
  nodes: NodeTable;
  runs: Runs;
}

/** Null if the gate holds. After `running`, a job of the run will end. */
type Probe = Finding | null | 'running';

/** Finds out whether gates hold. Within one round, a command is run once. */
export class Probes {
  constructor(private readonly deps: ProbeDeps) {}

  /** Throws if the node cannot be asked. */
  async take(gate: Gate, run: StoredRun, round: number): Promise<Probe> {
    try {
      if (gate.file !== undefined) return await this.file(gate.file, run, round);
      if (gate.command !== undefined) return await this.command(gate.command, run, round);
      return this.milestone(gate.milestone ?? '');
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.isTemporary) throw error;
      return { problem: `The ${nameOf(gate)} could not be checked. ${error.message}`, remedy: error.hint };
    }
  }

  private async file(path: string, run: StoredRun, round: number): Promise<Probe> {
    const { hub, milestones } = this.deps;
    const args = {
      project: run.project,
      paths: [path],
      milestone: this.deps.runs.details.checkoutOf(run.id).ignoresMilestone ? null : milestones.aheadOf(run),
    };
    const missing = await hub.request(
      run.nodeId,
      findMissingFiles,
      requestKey(run.id, `gate/${round}/${digestOf(path)}`),
      args,
    );
    return missing.paths.length === 0
      ? null
      : { problem: `${path} is missing.`, remedy: `Create it in ${this.placeOf(run)}.` };
  }

  private async command(command: string, run: StoredRun, round: number): Promise<Probe> {
    const { hub, jobs, runs } = this.deps;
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
    const lag = this.deps.milestones.aheadOf(run) ? ' That checkout may be behind the latest milestone.' : '';
    return {
      problem: sentence(`\`${oneLine(command, 80)}\` ${describeJobEnd(end)}${output && `: ${output}`}`),
      remedy: `Make it pass in ${this.placeOf(run)}.${lag}`,
    };
  }

  private milestone(project: string): Probe {
    const latest = this.deps.milestones.table.latestOf(project);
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

  private placeOf({ nodeId, project }: StoredRun): string {
    const { nodes } = this.deps;
    return `${nodes.directoryOf(nodeId, project)} on node ${nodes.get(nodeId)?.name}`;
  }
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 8);
}
