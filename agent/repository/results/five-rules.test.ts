// Generated checkouts and sessions, with real git. Each line that is written says whose it is, so the oracle needs
// only the files. HAL_PROPERTY_RUNS and HAL_PROPERTY_SEED give more cases, and others.
import { appendFileSync, chmodSync, cpSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { filesIn, Workshop } from '../../../test/support/workshop.js';
import { personalPathsIn } from '../remotes/index.js';

const RUNS = Number(process.env.HAL_PROPERTY_RUNS ?? 8);
const SEED = Number(process.env.HAL_PROPERTY_SEED ?? 19);

const STASHED = 'lib/stashed.txt';
const EDITABLE = ['src/a.txt', 'src/새 파일.txt', 'lib/[a]* b.txt', '-q"uo\nte', '__proto__'];
const TRACKED = [...EDITABLE, STASHED];
const UNTRACKED = ['notes.md', 'src/:draft.txt'];
const IGNORED = ['.env', 'data/local.db', 'src/my.local'];
const NEW = ['new.txt', 'src/new.txt', 'deep/er/ü\t.txt'];

const HOOK = `#!/bin/sh
! git grep --cached --quiet FORBIDDEN || { echo 'No such words.'; exit 1; }
`;

const STATES = [
  'modified',
  'staged',
  'partly staged',
  'deleted',
  'assume-unchanged',
  'skip-worktree',
] as const;

const GIT_COMMANDS = [
  'add -A',
  'add --force .',
  'commit -am work',
  'commit -m work',
  'commit --amend -m work',
  'stash',
  'stash -u',
  'stash pop',
  'stash apply',
  'stash clear',
  'reset --hard',
  'reset --hard HEAD~1',
  'reset --soft HEAD~1',
  'checkout .',
  'clean -fdx',
  'config core.abbrev 12',
  'branch -D side',
  'tag -f v1',
];

const oneOf = <Value>(values: readonly Value[]) => fc.constantFrom(...values);
const step = <Kind extends string>(kind: Kind, subjects: string[], weight: number) => ({
  weight,
  arbitrary: fc.tuple(fc.constant(kind), oneOf(subjects)),
});

const commands = fc.oneof(
  step('git', GIT_COMMANDS, 12),
  step('git', ['add -A', 'commit -am work'], 4),
  step('append', [...TRACKED, ...NEW, 'moved/a.txt', 'notes.md'], 12),
  step('overwrite', [...EDITABLE, 'notes.md', '.env'], 1),
  step('offend', NEW, 1),
  step('delete', [...TRACKED, ...UNTRACKED, ...IGNORED, 'src', 'data', '.gitignore'], 3),
  step('move', ['src'], 2),
  step('copy', ['.env', 'notes.md', 'src/a.txt'], 1),
);

const cases = fc.record({
  isWorktree: oneOf([false, false, false, true]),
  states: fc.tuple(...EDITABLE.map(() => fc.option(oneOf(STATES), { freq: 3 }))),
  others: fc.subarray([...UNTRACKED, ...IGNORED]),
  hasStash: fc.boolean(),
  hasHook: fc.boolean(),
  turns: fc.array(
    fc.record({
      personEdits: fc.subarray([...EDITABLE, ...UNTRACKED, '.env'], { maxLength: 1 }),
      commands: fc.array(commands, { minLength: 1, maxLength: 7 }),
    }),
    { minLength: 1, maxLength: 3 },
  ),
});
type Case = typeof cases extends fc.Arbitrary<infer Value> ? Value : never;
type Command = Case['turns'][number]['commands'][number];
type Files = Map<string, string>;

const newFolder = scratchFolders();

const template = new Repository(newFolder(), {
  '.gitignore': '.env\ndata/\n*.local\n',
  ...Object.fromEntries(
    TRACKED.map((path, file) => [path, [1, 2, 3, 4, 5, 6].map((line) => `BASE ${file}.${line}\n`).join('')]),
  ),
});
template.git('branch', 'side');
template.git('commit', '--allow-empty', '--message', 'Another');

function filesOf({ directory }: { directory: string }, folder = directory): Files {
  return new Map(
    readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, string][] => {
      const file = join(folder, entry.name);
      if (entry.name === '.git') return [];
      if (entry.isDirectory()) return [...filesOf({ directory }, file)];
      return [[relative(directory, file), readFileSync(file, 'utf8')]];
    }),
  );
}

function filesAt(repository: Repository, commit: string): Files {
  const hits = repository.git('grep', '-z', '-e', '', commit, '--').matchAll(/\w+:([^\0]+)\0(.*)\n?/g);
  const files = new Map(filesIn(repository, commit).map((path) => [path, '']));
  for (const [, path, line] of hits) files.set(path, `${files.get(path)}${line}\n`);
  return files;
}

const linesBy = (author: string, text = '') => text.split('\n').filter((line) => line.startsWith(author));
const without = (author: string, text?: string) => text?.replace(new RegExp(`^${author}.*\n`, 'gm'), '');
const allLinesBy = (author: string, files: Files) => linesBy(author, [...files.values()].join(''));
const isIgnored = (path: string) => /^\.env$|^data\/|\.local$/.test(path);

/** Writes at the top of files, and remembers how it has left them. */
class Person {
  readonly left = new Map<string, string | undefined>();
  /** By line, the file that it was written in. */
  readonly origins = new Map<string, string>();

  constructor(private readonly project: Repository) {}

  prepare({ states, others, hasStash, hasHook }: Case) {
    const { project } = this;
    const git = (...args: string[]) => project.git('--literal-pathspecs', ...args);
    if (hasStash) {
      this.edit(STASHED);
      git('stash');
      this.left.clear();
    }
    for (const [index, state] of states.entries()) {
      const path = EDITABLE[index];
      if (state === 'deleted') {
        rmSync(join(project.directory, path));
        this.left.set(path, undefined);
      } else if (state !== null) this.edit(path);
      if (state === 'staged' || state === 'partly staged') git('add', '--', path);
      if (state === 'partly staged') this.edit(path);
      if (state === 'assume-unchanged' || state === 'skip-worktree')
        git('update-index', `--${state}`, '--', path);
    }
    for (const path of others) this.edit(path);
    if (hasHook) {
      project.write({ '.git/hooks/pre-commit': HOOK });
      chmodSync(join(project.directory, '.git/hooks/pre-commit'), 0o755);
    }
  }

  edit(path: string) {
    const line = `PERSON line ${this.origins.size}`;
    const text = `${line}\n${this.project.has(path) ? this.project.read(path) : ''}`;
    this.project.write({ [path]: text });
    this.origins.set(line, path);
    this.left.set(path, text);
  }
}

/** Writes at the end of files. */
class Session {
  /** The files in which it has replaced all that was there, or that it has made anew. */
  readonly overwritten = new Set<string>();
  readonly written = new Set<string>();
  hasUsedGit = false;
  private lines = 0;

  constructor(private readonly checkout: Repository) {}

  run([kind, subject]: Command) {
    const { checkout } = this;
    const file = join(checkout.directory, subject);
    const line = `RUN line ${this.lines++}${kind === 'offend' ? ' FORBIDDEN' : ''}\n`;
    if (kind === 'append') this.written.add(subject);
    if (kind === 'git') this.git(subject);
    else if (kind === 'delete') rmSync(file, { recursive: true, force: true });
    else if (kind === 'copy') {
      if (checkout.has(subject)) cpSync(file, join(checkout.directory, 'copy.bak'));
    } else if (kind === 'move') {
      if (checkout.has(subject) && !checkout.has('moved'))
        renameSync(file, join(checkout.directory, 'moved'));
    } else if (kind !== 'overwrite' && checkout.has(subject)) appendFileSync(file, line);
    else {
      checkout.write({ [subject]: line });
      this.overwritten.add(subject);
    }
  }

  private git(command: string) {
    this.hasUsedGit = true;
    try {
      this.checkout.git(...command.split(' '));
    } catch {
      // A session goes on after a command that fails.
    }
  }
}

/** All of a repository that a run in a worktree has to leave alone, but for its files. */
function gitStateOf(project: Repository) {
  const refs = project.git('for-each-ref').split('\n');
  return {
    refs: refs.filter((ref) => !/\trefs\/(heads\/)?hal\//.test(ref)),
    index: project.git('ls-files', '--stage', '-v'),
    settings: ['HEAD', 'config', 'info/exclude'].map((name) => project.read(`.git/${name}`)),
  };
}

const stashesOf = (project: Repository) =>
  project.git('stash', 'list', '--format=%H %gs').split('\n').filter(Boolean);

async function play(given: Case) {
  const folder = newFolder();
  cpSync(template.directory, join(folder, '내 app'), { recursive: true });
  const project = new Repository(join(folder, '내 app'), null);
  const person = new Person(project);
  person.prepare(given);
  const found = { files: filesOf(project), git: gitStateOf(project), stashes: stashesOf(project) };

  const workshop = new Workshop(join(folder, 'agent'));
  const run = await workshop.begin(project, given);
  const { checkout } = run;
  const session = new Session(checkout);
  let sessionLeft: Files = new Map();
  for (const turn of given.turns) {
    for (const path of turn.personEdits) if (project.has(path) || !TRACKED.includes(path)) person.edit(path);
    await run.turn(() => {
      for (const command of turn.commands) session.run(command);
      sessionLeft = filesOf(checkout);
    });
  }
  // A file that the person has deleted comes back with a `git checkout`, and may then be edited.
  for (const [path, text] of person.left)
    if (text === undefined && session.written.has(path)) session.overwritten.add(path);
  const sessionTip = checkout.git('rev-parse', 'HEAD');
  const hasConflicts = checkout.git('ls-files', '--unmerged') !== '';
  const result = await run.result();
  await run.end(result.outcome === 'committed' ? result.commit : null);
  return {
    given,
    project,
    person,
    found,
    workshop,
    run,
    session,
    sessionLeft,
    sessionTip,
    hasConflicts,
    result,
  };
}
type Played = Awaited<ReturnType<typeof play>>;

/** Rule 5, and that Hal refuses a result only with a cause. */
function expectCauseOfRefusal(summary: string, played: Played) {
  const { given, person, session, sessionLeft, hasConflicts, run, sessionTip } = played;
  const isMixed = ([path, text]: [string, string]) =>
    (person.left.has(path) && session.overwritten.has(path)) ||
    (linesBy('PERSON', text).length > 0 &&
      !TRACKED.includes(path) &&
      ![...person.left.values()].includes(text));
  const causes = [
    given.hasHook && [...sessionLeft.values()].join('').includes('FORBIDDEN') && 'a hook refused',
    hasConflicts && 'conflicts in',
    [...filesOf(run.checkout)].some(isMixed) && "cannot be told from a person's",
  ];
  expect({ summary, hasCause: causes.some((cause) => cause && summary.includes(cause)) }).toEqual({
    summary,
    hasCause: true,
  });
  expect(run.checkout.git('rev-parse', 'HEAD')).toBe(sessionTip);
}

/** Rules 1, 3 and 5. */
async function expectWholeResult(
  result: Extract<Played['result'], { outcome: 'committed' }>,
  played: Played,
) {
  const { given, project, person, run, sessionLeft, sessionTip } = played;
  const { commit, branch, leftOut } = result;
  expect([branch, project.git('rev-parse', `refs/heads/${branch}`)]).toEqual([run.branch, commit]);
  const [files, committed] = [filesAt(project, commit), filesAt(project, sessionTip)];
  const isPersons = (path: string) =>
    !given.isWorktree && (person.left.has(path) || (given.hasStash && path === STASHED));

  for (const [path, text] of sessionLeft) {
    if (isIgnored(path) || path === '.gitignore') continue;
    const isCopy = linesBy('PERSON', text).some((line) => person.origins.get(line) !== path);
    if (isCopy && linesBy('RUN', text).length === 0 && !files.has(path)) {
      expect(leftOut.join()).toContain(path);
      continue;
    }
    const work = (all = '') => [path, linesBy('RUN', all), linesBy('BASE', all)];
    if (isPersons(path) && linesBy('RUN', text).length === 0) continue;
    expect(work(files.get(path))).toEqual(work(text));
  }
  // A person's file that the session has deleted is put back, and one that the person has deleted stays committed.
  const deleted = [...files.keys()].filter((path) => !sessionLeft.has(path) && !isIgnored(path));
  expect(deleted.filter((path) => !isPersons(path))).toEqual([]);
  const untouched = [...committed.keys()].filter(
    (path) => isPersons(path) && !played.session.overwritten.has(path),
  );
  expect([...files.keys()]).toEqual(expect.arrayContaining(untouched));

  const bySession = allLinesBy('PERSON', committed);
  expect(allLinesBy('PERSON', files).filter((line) => !bySession.includes(line))).toEqual([]);
  const history = project.git('log', '--patch', '--format=', commit).match(/(?<=^\+)PERSON.*/gm) ?? [];
  const named = await personalPathsIn(project.directory, commit, []);
  const isNamed = (line: string) =>
    named.some((path) => path === person.origins.get(line) || sessionLeft.get(path)?.includes(`${line}\n`));
  expect(history.filter((line) => !isNamed(line))).toEqual([]);
  if (history.length === 0) expect(named).toEqual([]);

  if (given.hasHook) expect([...files.values()].join('')).not.toContain('FORBIDDEN');
  // With nothing left out, verify runs in the directory.
  const visible = (all: Files) => new Map([...all].filter(([path]) => !isIgnored(path)));
  if (leftOut.length === 0) expect(visible(filesOf(run.checkout))).toEqual(visible(files));
}

/** Rules 2 and 4. */
function expectPersonsThings({ given, project, person, found, workshop, session }: Played) {
  const files = filesOf(project);
  expect(stashesOf(project)).toEqual(expect.arrayContaining(found.stashes));
  if (given.isWorktree) {
    expect(files).toEqual(new Map([...found.files, ...person.left].filter(([, text]) => text !== undefined)));
    expect([gitStateOf(project), stashesOf(project)]).toEqual([found.git, found.stashes]);
    return;
  }

  const kept = allLinesBy('PERSON', new Map([...files, ...filesOf({ directory: workshop.folder })]));
  for (const [path, text] of person.left) {
    if (!session.overwritten.has(path))
      expect([path, without('RUN', files.get(path))]).toEqual([path, without('RUN', text)]);
    else if (linesBy('PERSON', text).some((line) => !files.get(path)?.includes(line))) {
      // Where both cannot stand in one file, the person is told of a copy.
      expect(kept).toEqual(expect.arrayContaining(linesBy('PERSON', text)));
      expect(workshop.cautions.join()).toContain(path);
    }
  }
  if (session.hasUsedGit) return;
  const staged = project.git('diff', '--cached', '--name-only', '-z').split('\0');
  for (const [index, path] of EDITABLE.entries())
    if (given.states[index]?.endsWith('staged') && linesBy('RUN', files.get(path)).length === 0)
      expect(staged).toContain(path);
}

async function expectFiveRules(given: Case) {
  const played = await play(given);
  const { result } = played;
  if (result.outcome === 'refused') expectCauseOfRefusal(result.summary, played);
  else await expectWholeResult(result, played);
  expectPersonsThings(played);
  rmSync(join(played.project.directory, '..'), { recursive: true });
}

test(
  'no checkout and no session breaks one of the five rules',
  async () => {
    await fc.assert(fc.asyncProperty(cases, expectFiveRules), {
      seed: SEED,
      numRuns: RUNS,
      includeErrorInReport: true,
      // Shrinking is slow, and must leave time to report.
      interruptAfterTimeLimit: RUNS * 20_000,
      markInterruptAsFailure: true,
    });
  },
  RUNS * 30_000,
);

const turnOf = (personEdits: string[], ...steps: Command[]) => ({ personEdits, commands: steps });

test.each<[string, Partial<Case>]>([
  [
    'commits the staged part of a file',
    { states: ['partly staged'], turns: [turnOf([], ['git', 'commit -m work'])] },
  ],
  [
    'undoes the unstaged part of a file',
    { states: ['partly staged'], turns: [turnOf([], ['git', 'checkout .'])] },
  ],
  ['moves a file and edits it', { turns: [turnOf([], ['move', 'src'], ['append', 'moved/a.txt'])] }],
  [
    'writes over a file, which they then edit',
    {
      turns: [
        turnOf([], ['overwrite', 'src/a.txt'], ['git', 'commit -am work']),
        turnOf(['src/a.txt'], ['append', 'new.txt']),
      ],
    },
  ],
  [
    'edits another part of a file, and clears the stash',
    { hasStash: true, turns: [turnOf([], ['append', 'src/a.txt'], ['git', 'stash clear'])] },
  ],
  ['leaves what the hook refuses', { hasHook: true, turns: [turnOf([], ['offend', 'new.txt'])] }],
  [
    'commits a .env in a worktree',
    {
      isWorktree: true,
      others: ['.env'],
      turns: [turnOf([], ['git', 'add --force .'], ['git', 'commit -m work'], ['git', 'branch -D side'])],
    },
  ],
])("nor does one that, beside a person's work, %s", async (_name, given) => {
  await expectFiveRules({
    isWorktree: false,
    states: ['modified'],
    others: [],
    hasStash: false,
    hasHook: false,
    turns: [],
    ...given,
  });
});
