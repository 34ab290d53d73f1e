import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type ProjectFacts, projectStatusesOf } from './dependencies.js';

const DIAMOND = { root: [], left: ['root'], right: ['root'], tip: ['left', 'right'] };

const made = (number: number, builtOn: number, awaitsPush = false, isStuck = false) => ({
  milestone: { number, builtOn, awaitsPush, isStuck },
});
const FIRST_WAVE = { root: made(1, 0), left: made(2, 1), right: made(3, 1), tip: made(4, 3) };

function factsOf(
  graph: Record<string, string[]>,
  changes: Record<string, Partial<ProjectFacts>> = {},
): ProjectFacts[] {
  const untouched = { hasNode: true, isLive: false, isHeld: false, milestone: null };
  return Object.entries(graph).map(([project, parents]) => ({
    project,
    parents,
    ...untouched,
    ...changes[project],
  }));
}

test.each<[string, Record<string, Partial<ProjectFacts>>, string]>([
  ['nothing has run', {}, 'idle waiting waiting waiting'],
  ['the root is a baseline', { root: made(0, 0) }, 'current idle idle waiting'],
  ['the root is done', { root: made(1, 0) }, 'current ready ready waiting'],
  ['its push is due', { root: made(1, 0, true) }, 'publishing waiting waiting waiting'],
  ['it can never be pushed', { root: made(1, 0, true, true) }, 'held waiting waiting waiting'],
  ['no node has one', { root: made(1, 0), left: { hasNode: false } }, 'current no_node ready waiting'],
  ['one was killed', { root: made(1, 0), left: { isHeld: true } }, 'current held ready waiting'],
  ['the wave is over', FIRST_WAVE, 'current current current current'],
  [
    'the root runs again',
    { ...FIRST_WAVE, root: { ...made(1, 0), isLive: true } },
    'running waiting waiting waiting',
  ],
  [
    'half a second wave is done',
    { ...FIRST_WAVE, root: made(5, 4), left: made(6, 5) },
    'current current ready waiting',
  ],
  [
    'a parent ended during its run',
    { root: made(2, 1), left: made(3, 1), right: made(4, 2) },
    'current ready current waiting',
  ],
])('when %s', (_case, changes, states) => {
  expect(projectStatusesOf(factsOf(DIAMOND, changes)).map(({ state }) => state)).toEqual(states.split(' '));
});

test('in any graph, and whichever run ends first, each wave runs every project once', () => {
  const parentLists = fc.array(fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), { maxLength: 7 });
  const holds = fc.property(parentLists, fc.infiniteStream(fc.nat()), (lists, choices) => {
    const entries = lists.map((list, index) => [
      `p${index + 1}`,
      list.map((number) => `p${number % (index + 1)}`),
    ]);
    const facts = factsOf({ p0: [], ...Object.fromEntries(entries) });
    let milestones = 0;

    for (let wave = 1; wave <= 3; wave++) {
      const live = new Map<ProjectFacts, number>();
      for (let starting = ['p0']; starting.length + live.size > 0;) {
        for (const project of facts.filter((each) => starting.includes(each.project))) {
          project.isLive = true;
          live.set(project, milestones);
        }
        const [ending, builtOn] = [...live][choices.next().value % live.size] ?? [];
        if (!ending || builtOn === undefined || milestones > 3 * facts.length)
          throw new Error('The wave does not end.');
        Object.assign(ending, { isLive: false }, made(++milestones, builtOn));
        live.delete(ending);
        starting = projectStatusesOf(facts).flatMap(({ project, state }) =>
          state === 'ready' ? project : [],
        );
      }
      expect(milestones).toBe(wave * facts.length);
      expect(new Set(projectStatusesOf(facts).map(({ state }) => state))).toEqual(new Set(['current']));
    }
  });
  fc.assert(holds, { seed: 6, numRuns: 200 });
});
