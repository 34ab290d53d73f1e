import { flow } from './graph.js';

export const PROJECT_STATES = [
  'current',
  'running',
  'publishing',
  'ready',
  'waiting',
  'held',
  'idle',
  'no_node',
] as const;
export type ProjectState = (typeof PROJECT_STATES)[number];

/**
 * Milestones are numbered in one sequence over all projects, and a run notes how far that had come when it started.
 * So a new edge to an old milestone asks for no work. A baseline is 0, which starts nothing.
 */
export interface ProjectFacts {
  project: string;
  parents: string[];
  hasNode: boolean;
  isLive: boolean;
  /** Its last run was killed or has failed, and no milestone has followed. Or its milestone waits for a person. */
  isHeld: boolean;
  /** One that `isStuck` can never be pushed, and only a new one frees the dependents. */
  milestone: {
    number: number;
    commit: string;
    builtOn: number;
    awaitsPush: boolean;
    isStuck: boolean;
  } | null;
}

/** All that the `dependencies` workflow decides on. */
export interface DependenciesView {
  version: number;
  over: boolean;
  projects: ProjectFacts[];
}

export interface ProjectStatus {
  project: string;
  state: ProjectState;
  /** The parents that are not current. */
  waitsFor: string[];
  /** The longest way down to it from a project with no parents. */
  depth: number;
  milestone: number;
}

function stateOf(
  { hasNode, isLive, isHeld, milestone }: ProjectFacts,
  parents: ProjectStatus[],
): ProjectState {
  if (isLive) return 'running';
  if (isHeld) return 'held';

  const areCurrent = parents.every(({ state }) => state === 'current');
  const newest = Math.max(0, ...parents.map((parent) => parent.milestone));
  if (areCurrent && milestone && milestone.builtOn >= newest) {
    if (!milestone.awaitsPush) return 'current';
    return milestone.isStuck ? 'held' : 'publishing';
  }
  if (!hasNode) return 'no_node';
  if (!areCurrent) return 'waiting';
  return newest > (milestone?.builtOn ?? 0) ? 'ready' : 'idle';
}

/** Parents first. A project is `ready` to start when all its parents are current, and one is newer than what it was built on. */
export function projectStatusesOf(projects: ProjectFacts[]): ProjectStatus[] {
  const byName = new Map(projects.map((facts) => [facts.project, facts]));
  const graph = new Map(projects.map(({ project, parents }) => [project, parents]));

  const statuses = flow<ProjectStatus>(graph, (project, parents) => {
    const facts = byName.get(project);
    return {
      project,
      state: facts ? stateOf(facts, parents) : 'no_node',
      waitsFor: parents.filter(({ state }) => state !== 'current').map((parent) => parent.project),
      depth: Math.max(0, ...parents.map(({ depth }) => depth + 1)),
      milestone: facts?.milestone?.number ?? 0,
    };
  });
  return [...statuses.values()];
}

/** A wave lasts while a project that depends on others is about to start, at work, or pushing its milestone. */
export function isWaveUnderWay(statuses: ProjectStatus[]): boolean {
  return statuses.some(({ state, depth }) => depth > 0 && ['ready', 'running', 'publishing'].includes(state));
}

/** The milestones that some projects would be built on, such as "lib at 1a2b3c4". */
export function milestonesAbove(names: string[], projects: ProjectFacts[]): string[] {
  const parents = projects.flatMap(({ project, parents }) => (names.includes(project) ? parents : []));
  return projects.flatMap(({ project, milestone }) =>
    milestone && parents.includes(project) ? `${project} at ${milestone.commit.slice(0, 7)}` : [],
  );
}
