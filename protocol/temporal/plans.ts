import { flow } from './graph.js';

export const TASK_STATES = ['pending', 'running', 'done', 'failed', 'killed', 'skipped'] as const;
export type TaskState = (typeof TASK_STATES)[number];

export interface TaskFacts {
  id: string;
  parents: string[];
  /** What its run has come to, or null if it has none. */
  run: Exclude<TaskState, 'pending' | 'skipped'> | null;
}

/** All that a `plan` workflow decides on. Tasks that are done are left out, also as parents. */
export interface PlanView {
  version: number;
  over: boolean;
  tasks: TaskFacts[];
}

/** A task that was killed or has failed skips its descendants, and no other. */
export function taskStatesOf(tasks: TaskFacts[]): Map<string, TaskState> {
  const runs = new Map(tasks.map(({ id, run }) => [id, run]));
  return flow<TaskState>(new Map(tasks.map(({ id, parents }) => [id, parents])), (id, parents) => {
    const isCutOff = parents.some((state) => state === 'failed' || state === 'killed' || state === 'skipped');
    return runs.get(id) ?? (isCutOff ? 'skipped' : 'pending');
  });
}

/** Each goes by its own parents, whatever else is still running. */
export function readyTasks(tasks: TaskFacts[]): string[] {
  const done = new Set(tasks.filter(({ run }) => run === 'done').map(({ id }) => id));
  return tasks
    .filter(({ run, parents }) => run === null && parents.every((parent) => done.has(parent)))
    .map(({ id }) => id);
}

export function isFinished(tasks: TaskFacts[]): boolean {
  return readyTasks(tasks).length === 0 && tasks.every(({ run }) => run !== 'running');
}

/** What is left to decide on. */
export function withoutDone(tasks: TaskFacts[]): TaskFacts[] {
  const open = new Set(tasks.filter(({ run }) => run !== 'done').map(({ id }) => id));
  return tasks
    .filter(({ id }) => open.has(id))
    .map(({ id, run, parents }) => ({ id, run, parents: parents.filter((parent) => open.has(parent)) }));
}
