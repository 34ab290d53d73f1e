import { byPrompt } from '../test/support/model.js';
import { finishing } from '../test/support/repository-cases.js';
import type { Repository } from '../test/support/repository.js';
import { Stack } from '../test/support/stack.js';
import type { Benchmark, Figure } from './benchmark.js';
import { medianTimes } from './support/measuring.js';

const SIZES = { small: 100, large: 20_000 };

export const repositoryBenchmark: Benchmark = {
  name: 'repository',
  summary: 'a run of one edit and a verify, from its start to done, on a small repository and on a large one',

  async run({ folder, rounds }) {
    process.env.TMPDIR = folder;
    const stack = await Stack.start({ projects: { small: {}, large: {} } });
    try {
      const figures: Figure[] = [];
      for (const [project, files] of Object.entries(SIZES))
        figures.push(...(await measure(stack, project, files, rounds)));
      return figures;
    } finally {
      await stack.destroy();
    }
  },
};

function fill(repository: Repository, count: number): void {
  const files = Array.from({ length: count }, (_, index) => [
    `src/${index % 200}/${index}.txt`,
    `${index}\n`.repeat(200),
  ]);
  // A collection in the background would be measured too.
  repository.git('config', 'gc.auto', '0');
  repository.commit(Object.fromEntries(files));
  repository.git('gc', '--quiet');
}

async function measure(
  { api, machine }: Stack,
  project: string,
  files: number,
  rounds: number,
): Promise<Figure[]> {
  const repository = machine.repository(project);
  fill(repository, files);
  machine.teach(project, byPrompt(finishing('echo more >> src/0/0.txt')));

  async function run(settings: object): Promise<void> {
    const { id } = await api.start(project, { verify: 'true', ...settings });
    if (!(await api.reaches(id, 'done')).verified) throw new Error(`Run ${id} is not verified.`);
  }
  async function besidePerson(): Promise<void> {
    repository.write({ 'notes.md': String(performance.now()) });
    await run({ inPlace: true });
    repository.git('clean', '--force', '--quiet');
  }
  let worktrees = 0;
  const subjects: Record<string, () => Promise<unknown>> = {
    'in a clean checkout': () => run({}),
    "in place, beside a person's file": besidePerson,
    'in a worktree': () => run({ worktree: true }),
    '`git worktree add` alone': async () =>
      repository.git(
        'worktree',
        'add',
        '--quiet',
        '--detach',
        machine.path('plain', `${project}-${++worktrees}`),
      ),
  };

  await run({});
  const times = await medianTimes(rounds, Object.values(subjects));
  return Object.keys(subjects).map((name, index) => {
    const time = times[index] ?? NaN;
    return {
      name: `${files} files, ${name}`,
      value: `${(time / 1000).toFixed(2)} s: ${(time / (times[0] ?? NaN)).toFixed(2)} × the first`,
    };
  });
}
