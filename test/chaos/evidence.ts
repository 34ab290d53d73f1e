import { spawnSync } from 'node:child_process';
import { Event, pageOf, Run } from '../../protocol/records/index.js';
import { Cost } from '../../protocol/records/cost.js';
import { Plan } from '../../protocol/records/plans.js';
import type { Api } from '../support/api.js';
import { remoteOf } from '../support/nodes.js';
import { type Fleet, NODES } from './fleet.js';
import { DELEGATED, GRAPH, PLAN } from './workload.js';

async function allEvents(api: Api) {
  const events: Event[] = [];
  for (;;) {
    const page = await api.events({ after: String(events.at(-1)?.id ?? 0) });
    if (page.length === 0) return events;
    events.push(...page);
  }
}

export async function readRuns(api: Api) {
  return (await api.read(pageOf(Run), 'GET', '/runs')).items;
}

export async function readPlan(api: Api) {
  return (await api.read(pageOf(Plan), 'GET', '/plans')).items[0];
}

function linesIn(show: () => string) {
  try {
    return show().split('\n').length;
  } catch {
    return 0;
  }
}

/** How many steps of each work git has: on a project's remote, on the plan's branch, or in the delegate's commit. */
function stepsInGit(fleet: Fleet, runs: Run[], plan: Plan | undefined) {
  const cloneOn = (node: string | null | undefined, project: string) =>
    fleet.member(NODES.find((name) => name === node) ?? NODES[0]).node.clone(project);
  const clone = cloneOn(plan?.tasks[0]?.node, PLAN.project);
  const delegate = runs.findLast(({ project, parentId }) => project === DELEGATED && parentId !== null);
  const commitOf = (project: string) =>
    runs.find((run) => run.project === project && run.parentId === null)?.commit;

  return [
    ...GRAPH.map((work) => ({
      work,
      steps: linesIn(() => remoteOf(fleet.stack, work).git('show', `${commitOf(work)}:${work}.txt`)),
    })),
    ...PLAN.tasks.map(({ id }) => ({
      work: id,
      steps: linesIn(() => clone.git('show', `${plan?.branch}:${id}.txt`)),
    })),
    {
      work: DELEGATED,
      steps: linesIn(() =>
        cloneOn(delegate?.node, DELEGATED).git('show', `${delegate?.commit}:${DELEGATED}.txt`),
      ),
    },
  ];
}

/** What this fleet has started, apart from its programs and the one server that each of them keeps. */
function strayProcesses(fleet: Fleet) {
  const expected = [
    fleet.stack.supervisor,
    fleet.temporal(),
    ...NODES.flatMap((name) => [fleet.member(name).node.agent, fleet.opencode(name)]),
  ].map(({ pid }) => pid);
  return fleet.stack.machine
    .processes()
    .filter(({ pid }) => !expected.includes(pid))
    .map(({ pid }) =>
      spawnSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim(),
    );
}

/** All that the checks go by: the model's own log, the files, git, the processes and the API. */
export async function gatherEvidence(fleet: Fleet) {
  const { api, machine } = fleet.stack;
  const [runs, plan] = [await readRuns(api), await readPlan(api)];
  return {
    runs,
    plan,
    events: await allEvents(api),
    cost: await api.read(Cost, 'GET', '/cost?period=month&by=model'),
    calls: machine.modelLog,
    calledAt: Object.fromEntries(fleet.workload.calledAt),
    struck: fleet.struck,
    writes: fleet.workload.writes(),
    committed: stepsInGit(fleet, runs, plan),
    strays: strayProcesses(fleet),
  };
}

export type Evidence = Awaited<ReturnType<typeof gatherEvidence>>;
