// What a session is told.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { byPrompt, bySession, isHandoverPrompt, shell } from '../support/model.js';
import { finishing, namesOf, projectOn } from '../support/repository-cases.js';
import { Stack, TOKEN } from '../support/stack.js';
import { byRole, verdict } from '../support/team.js';

let stack: Stack;

beforeAll(async () => {
  const handover = {
    auto_intervention: { handover: { timeout_sec: 2 }, resume_on_idle: { idle_threshold_minutes: 60 } },
  };
  stack = await Stack.start({
    projects: {
      ...namesOf('first', 'noted', 'piped'),
      slow: handover,
      cut: handover,
      denied: { permissions: [{ tool: 'bash', pattern: 'rm *', action: 'deny' }] },
      reviewed: { review: ['validator'], verify: 'echo tested-$((20 + 22)) && touch results.xml' },
    },
  });
});
afterAll(() => stack.destroy());

const project = (name: string) => projectOn(stack, name);

test('the first request asks for a commit and for one kind of report, points to no empty notes, and is short', async () => {
  const account = `Added a.\n\nCaveat: ${'it is not tested on Windows. '.repeat(20)}The end.`;
  const { finish, prompts } = project('first');
  const run = await finish({ verify: 'true' }, finishing('touch a', account));
  const [prompt = ''] = prompts();
  const tools = stack.machine.calls('first')[0]?.tools?.filter(({ name }) => name.startsWith('hal_')) ?? [];

  expect(prompt).toMatch(/Please commit[^]*hal_report[^]*on the branch main/);
  expect(prompt).not.toMatch(/Status:|CURRENT_TASK|First read/);
  expect(tools.find(({ name }) => name === 'hal_delegate')?.parameters).toMatchObject({
    required: ['role', 'task'],
  });
  // English and JSON take about four characters a token, and Hal is to add fewer than 1,300.
  expect(prompt.length + JSON.stringify(tools).length).toBeLessThan(4 * 1300);
  expect((await stack.halctl('report', run.id).finished()).stdout).toContain('Windows. The end.');
});

test("a finished run's notes are not the next run's", async () => {
  const { repository, finish, prompts } = project('noted');
  const first = await finish(
    {},
    finishing("touch a; printf 'Status: in_progress\\n\\nNext: the parser.\\n' > .context/PROGRESS.md"),
  );
  await stack.api.until('the notes to say done', () =>
    repository.read('.context/PROGRESS.md').includes('Status: done'),
  );
  await stack.api.until(
    'a refusal',
    async () =>
      (await stack.api.call('POST', '/runs', { project: 'noted', queue: true })).body.error?.code ===
      'no_goal',
  );

  await finish({ goal: 'Something else.' }, finishing('touch b'));
  expect(prompts()[0] + repository.read('.context/PROGRESS.md')).not.toContain('the parser');
  expect(repository.read(`.context/archive/${first.id}/PROGRESS.md`)).toContain('the parser');
});

async function handOver(name: string, ...writing: object[]) {
  const { api, machine } = stack;
  const old = (call) =>
    isHandoverPrompt(call)
      ? (writing[call.toolResults] ?? { text: 'Written.' })
      : byPrompt([shell('touch work.txt')])(call);
  machine.teach(name, bySession(old, byPrompt(finishing('true'))));
  const { id } = await api.start(name);
  await api.logged(id, 'session.idle');
  await api.steer('restart', id);
  await api.reaches(id, 'done');
  return {
    asked: machine.calls(name).find(isHandoverPrompt)?.lastUserText,
    told: project(name).prompts()[0],
  };
}

const note = (text: string) => shell(`echo '${text}' >> .context/PROGRESS.md`);

test('a session that is slow but at work may finish its notes, and is not told to commit them', async () => {
  const { asked, told } = await handOver(
    'slow',
    ...['one', 'two', 'three', 'four'].map((word) => ({ ...note(`Part ${word}.`), delayMs: 700 })),
  );
  expect(asked).toContain('Commit nothing');
  expect(told).toContain('Part four.');
  expect(told).not.toContain('Notes by Hal');
});

test('Hal completes the notes of a session that falls silent halfway', async () => {
  expect((await handOver('cut', note('Part one.'), { hang: true })).told).toMatch(
    /Part one\.[^]*Notes by Hal[^]*work\.txt/,
  );
});

test('a denial says that the call was refused', async () => {
  await project('denied').finish({}, finishing('rm README.md'));
  expect(stack.machine.calls('denied')[1]?.lastToolResult).toMatch(
    /^This call was refused, and nothing ran\. Reason: /,
  );
});

test('the built-in reviewer can run the verify command, and nothing else that writes', async () => {
  const { api, machine } = stack;
  const reviewing = [
    shell('echo tested-$((20 + 22)) && touch results.xml'),
    shell('touch other'),
    verdict('pass', 'Fine.'),
  ];
  machine.teach('reviewed', byRole({ none: byPrompt(finishing('touch a')), validator: byPrompt(reviewing) }));
  await api.reaches((await api.start('reviewed')).id, 'done');

  const [ran, refused] = machine
    .calls('reviewed')
    .slice(-3)
    .map(({ lastToolResult }) => lastToolResult);
  expect(ran).toContain('tested-42');
  expect(refused).toContain('refused');
});

test('a goal comes from standard input', async () => {
  const { api, machine } = stack;
  machine.teach('piped', byPrompt(finishing('touch a')));
  const file = machine.write('goal.md', '# Add a\n\nWith care.\n');
  const command = `node ${process.cwd()}/dist/halctl.js start piped - --wait --json < ${file}`;
  const { stdout } = await machine
    .launch({ executable: 'sh' }, ['-c', command], { HAL_URL: api.url, HAL_TOKEN: TOKEN })
    .finished();
  expect(JSON.parse(stdout)).toMatchObject({ state: 'done', goal: '# Add a\n\nWith care.' });
  expect(machine.repository('piped').git('log', '-1', '--format=%s')).toBe('Add a');
});
