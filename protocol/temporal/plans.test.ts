import { expect, test } from '@jest/globals';
import { isFinished, readyTasks, type TaskFacts, taskStatesOf, withoutDone } from './plans.js';

const PARENTS = {
  slow: [],
  quick: [],
  afterQuick: ['quick'],
  afterSlow: ['slow'],
  last: ['afterSlow', 'afterQuick'],
};

function planWith(runs: Record<string, TaskFacts['run']>): TaskFacts[] {
  return Object.entries(PARENTS).map(([id, parents]) => ({ id, parents, run: runs[id] ?? null }));
}

test.each<[Record<string, TaskFacts['run']>, string[], boolean]>([
  [{}, ['slow', 'quick'], false],
  [{ slow: 'running', quick: 'done' }, ['afterQuick'], false],
  [{ slow: 'running', quick: 'done', afterQuick: 'done' }, [], false],
  [{ slow: 'killed', quick: 'done' }, ['afterQuick'], false],
  [{ slow: 'failed', quick: 'done', afterQuick: 'done' }, [], true],
  [{ slow: 'done', quick: 'done', afterQuick: 'done', afterSlow: 'done' }, ['last'], false],
])('with %j, %j are ready, and the same is decided without the done tasks', (runs, ready, finished) => {
  for (const tasks of [planWith(runs), withoutDone(planWith(runs))])
    expect([readyTasks(tasks), isFinished(tasks)]).toEqual([ready, finished]);
});

test('a killed task skips its descendants and no other', () => {
  expect(Object.fromEntries(taskStatesOf(planWith({ slow: 'killed', quick: 'running' })))).toEqual({
    slow: 'killed',
    quick: 'running',
    afterQuick: 'pending',
    afterSlow: 'skipped',
    last: 'skipped',
  });
});
