import type { Step } from '../demo/model/index.js';
import { pollFor } from '../platform/waiting.js';
import { byPrompt } from '../test/support/model.js';
import { Stack } from '../test/support/stack.js';
import { byRole, delegate, leading, TELL_DONE, verdict } from '../test/support/team.js';
import type { Benchmark } from './benchmark.js';
import { ratioFigure } from './support/measuring.js';
import { median } from './support/statistics.js';

/** Each of the other two is two runs. */
const MOST_TIMES = 2.5;
const GIVE_UP_MS = 60_000;

const PROJECTS = { plain: {}, reviewed: { review: ['validator'] }, delegated: {} };

const MODEL = byRole({
  none: byPrompt([TELL_DONE]),
  validator: byPrompt([verdict('pass', 'Fine.')]),
  coordinator: leading(delegate('researcher', 'Read it.')),
  researcher: (): Step => ({ text: 'It is short.' }),
});

export const teamBenchmark: Benchmark = {
  name: 'team',
  summary:
    'from `start` to `done` with the real agent and opencode: a run alone, with a reviewer, and with a delegate',

  async run({ folder, rounds, signal }) {
    const stack = await Stack.start({ projects: PROJECTS, root: folder });
    try {
      for (const project of Object.keys(PROJECTS)) stack.machine.teach(project, MODEL);

      const samples: Record<keyof typeof PROJECTS, number>[] = [];
      for (let round = 0; round <= rounds; round++)
        samples.push({
          plain: await timeRun(stack, 'plain', {}, signal),
          reviewed: await timeRun(stack, 'reviewed', {}, signal),
          delegated: await timeRun(stack, 'delegated', { role: 'coordinator' }, signal),
        });

      // The first round has opencode load each project.
      const medianOf = (project: keyof typeof PROJECTS): number =>
        median(samples.slice(1).map((sample) => sample[project]));
      return [
        ratioFigure('With a review, beside a run alone', medianOf('reviewed'), medianOf('plain'), MOST_TIMES),
        ratioFigure('With a delegation', medianOf('delegated'), medianOf('plain'), MOST_TIMES),
      ];
    } finally {
      await stack.destroy();
    }
  },
};

async function timeRun(
  { api }: Stack,
  project: string,
  settings: object,
  signal: AbortSignal,
): Promise<number> {
  const { id } = await api.start(project, settings);
  await pollFor(async () => (await api.run(id)).endedAt !== null, { timeoutMs: GIVE_UP_MS, signal });

  const { state, detail, createdAt, endedAt } = await api.run(id);
  if (state !== 'done' || endedAt === null) throw new Error(`The ${project} run is ${state}: ${detail}`);
  return Date.parse(endedAt) - Date.parse(createdAt);
}
