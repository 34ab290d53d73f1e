import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { byPrompt, COMMIT, REPORT_DONE, shell } from '../support/model.js';
import { TestNode } from '../support/nodes.js';
import { Stack } from '../support/stack.js';
import { byRole, delegate, leading, roleIn, TELL_DONE } from '../support/team.js';
import { gate } from '../support/until.js';

let stack: Stack;
let main: TestNode;
let small: TestNode;

beforeAll(async () => {
  stack = await Stack.prepare({
    projects: {
      spread: { publish: 'refs' },
      planned: { verify: 'test -e one.txt' },
      guarded: { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'approver' }] },
    },
  });
  main = new TestNode(stack, 'main', ['spread', 'hanging', 'planned', 'asking', 'strict'], { max_runs: 20 });
  small = new TestNode(stack, 'small', ['spread', 'narrow', 'guarded'], { max_runs: 1 });
  await Promise.all([stack.startSupervisor(), main.start(), small.start()]);
});
afterAll(() => stack.destroy());

const halctl = (...args: string[]) => stack.halctl(...args).finished();
const below = async (id: string) => (await stack.api.status(id)).runs.filter((run) => run.parentId !== null);
const callsOf = (project: string, role: string) =>
  stack.machine.calls(project).filter((call) => roleIn(call) === role);

test('a coordinator gets the results of two specialists, one on another node, though the supervisor is killed meanwhile', async () => {
  const { api, machine } = stack;
  const { opened, open } = gate();
  main.clone('spread').commit({ 'draft.txt': 'not pushed anywhere' });
  main.clone('spread').write({ 'mine.txt': "a person's, which stays on their machine" });
  machine.teach(
    'spread',
    byRole({
      coordinator: leading(
        delegate('researcher', 'Read the draft.', { node: 'small' }),
        delegate('validator', 'Judge it.'),
      ),
      researcher: ({ toolResults, lastToolResult }) =>
        toolResults === 0
          ? shell('cat draft.txt mine.txt')
          : opened.then(() => ({ text: `It says: ${lastToolResult}` })),
      validator: () => opened.then(() => ({ text: 'It passes.' })),
    }),
  );
  const { id } = await api.start('spread', {
    role: 'coordinator',
    node: 'main',
    goal: 'A goal for the top only.',
  });
  await api.reaches(id, 'working', 'delegating');
  await api.until(
    'both to be at work',
    () => callsOf('spread', 'researcher').length === 2 && callsOf('spread', 'validator').length === 1,
  );
  expect((await halctl('status', 'spread')).stdout).toMatch(/coordinator[^]*└.*researcher[^]*└.*validator/);

  await stack.supervisor.stop('SIGKILL');
  open();
  await stack.startSupervisor();

  const run = await api.reaches(id, 'done');
  expect(run.result).toMatch(/It says: [^]*not pushed anywhere/);
  expect(run.result).toContain('mine.txt: No such file');
  expect(run.result).toContain('It passes.');
  expect(await below(id)).toMatchObject([
    { role: 'researcher', node: 'small', state: 'done', parentId: id },
    { role: 'validator', node: 'main', state: 'done', worktree: null },
  ]);
  expect(callsOf('spread', 'coordinator').at(-1)?.userTexts).toHaveLength(3);
  expect(callsOf('spread', 'validator')[0]?.userTexts.join()).not.toContain('for the top only');
});

test("one specialist hangs, the other's result still arrives, and a pause and a kill reach the one that is left", async () => {
  const { api, machine } = stack;
  machine.teach(
    'hanging',
    byRole({
      coordinator: leading(delegate('researcher', 'Hang.'), delegate('validator', 'Judge it.')),
      researcher: () => ({ hang: true }),
      validator: () => ({ text: 'It passes.' }),
    }),
  );
  const { id } = await api.start('hanging', { role: 'coordinator' });
  await api.until('the result', async () => (await api.run(id)).result?.includes('It passes.'));
  const [hung] = await below(id);
  expect(await api.run(id)).toMatchObject({
    reason: 'delegating',
    detail: `It waits for ${hung?.id} (researcher).`,
  });

  await api.steer('pause', 'hanging');
  expect(await below(id)).toMatchObject([{ state: 'paused' }, { state: 'done' }]);
  await api.steer('resume', 'hanging');
  expect(await below(id)).toMatchObject([{ state: 'working' }, { state: 'done' }]);
  await api.steer('kill', 'hanging');
  expect(await below(id)).toMatchObject([
    { state: 'killed', detail: `Its parent, run ${id}, was killed.` },
    { state: 'done' },
  ]);
  await api.logged(hung?.id ?? '', 'session.ended');
});

test("a coordinator's plan is built, and it cannot end before the work is merged into its own files", async () => {
  const { api, machine } = stack;
  const tasks = [
    { id: 'one', prompt: 'Make one.txt', dependencies: [] },
    { id: 'two', prompt: 'Make two.txt', dependencies: ['one'] },
  ];
  machine.teach(
    'planned',
    byRole({
      coordinator: (call) => {
        const branch = /not in your files:[^]*(hal\/plan-\w+)/.exec(call.lastUserText)?.[1];
        return branch
          ? byPrompt([delegate('builder', `Merge ${branch}`)])(call)
          : leading({ tool: 'hal_plan', args: { tasks } })(call);
      },
      builder: (call) => {
        const branch = /Merge (hal\S+)/.exec(call.userTexts[0] ?? '')?.[1];
        if (branch) return byPrompt([shell(`git merge --ff-only ${branch}`), TELL_DONE])(call);
        const file = /Make (\S+)/.exec(call.userTexts[0] ?? '')?.[1];
        return byPrompt([shell(`ls *.txt > ${file}; ${COMMIT}`), REPORT_DONE, { text: `Made ${file}.` }])(
          call,
        );
      },
    }),
  );
  const { id } = await api.start('planned', { role: 'coordinator' });

  const { result, commit, notice } = await api.reaches(id, 'done');
  const built = await below(id);
  expect(built).toMatchObject(['task', 'task', 'delegate'].map((duty) => ({ duty, verified: true })));
  expect(result).toMatch(/is done[^]*one: done. Made one.txt.\n- two: done. Made two.txt./);
  expect(main.clone('planned').git('show', `${commit}:two.txt`)).toContain('one.txt');
  expect(notice).toBeNull();
  expect(main.clone('planned').has('.context/PROGRESS.md')).toBe(false);
});

test("an interviewer's question reaches a person, and the answer returns to the coordinator", async () => {
  const { api, machine } = stack;
  machine.teach(
    'asking',
    byRole({
      coordinator: leading(delegate('interviewer', 'Settle the colour.', { to_person: true }), shell('ls')),
      interviewer: (call) =>
        byPrompt(
          [{ text: 'Which colour?' }],
          [
            { tool: 'hal_report', args: { status: 'done', summary: 'Settled.' } },
            { text: call.lastUserText },
          ],
        )(call),
    }),
  );
  const { id } = await api.start('asking', { role: 'coordinator' });
  const question = await api.asked('Which colour?');
  await api.reaches(id, 'working', 'delegating');
  expect(callsOf('asking', 'coordinator')).toHaveLength(1);

  expect(await halctl('answer', question.id, 'Teal.')).toMatchObject({ status: 0 });
  expect((await api.reaches(id, 'done')).result).toContain('The answer: Teal.');
});

test("a validator's edit, its shell write, its subagent's write and its delegation all fail, and change nothing", async () => {
  const { api, machine } = stack;
  const project = main.clone('strict');
  const write = { tool: 'write', args: { filePath: `${project.directory}/made.txt`, content: 'x' } };
  const subagent = {
    tool: 'task',
    args: { description: 'Write', prompt: 'Write it.', subagent_type: 'general' },
  };
  machine.teach('strict', (call) =>
    byPrompt(
      call.parentSessionId
        ? [write, shell('echo x > by-subagent.txt')]
        : [
            write,
            shell('echo x > README.md'),
            subagent,
            delegate('builder', 'Write it.'),
            shell('git log --oneline'),
          ],
    )(call),
  );
  const { id } = await api.start('strict', { role: 'validator' });
  await api.reaches(id, 'done');

  expect(project.git('status', '--porcelain', '--ignored')).toBe('');
  expect(await below(id)).toEqual([]);
  expect(machine.calls('strict').at(-1)?.lastToolResult).toContain(project.git('log', '--oneline'));
  const denials = await api.events({ run: id, type: 'tool.denied' });
  expect(denials.map(({ data }) => data)).toEqual(
    [/edit/, /README/, /edit/, /by-subagent/, /hal_delegate/].map((subject) => ({
      role: 'validator',
      subject: expect.stringMatching(subject),
    })),
  );
});

test('with max_runs 1 a delegation finishes, and each slip on the way is explained to the model', async () => {
  const { api, machine } = stack;
  small.clone('narrow').commit({
    '.hal/roles/boss.md': '---\nedit: false\nshell: read\ndelegates: [boss, builder, broken]\n---\nLead.',
    '.hal/roles/broken.md': '---\nedit: [\n---\n',
  });
  const slips = ['bilder', 'broken', 'boss', 'researcher'].map((role) => delegate(role, 'Work.'));
  machine.teach(
    'narrow',
    byRole({
      boss: leading(...slips, delegate('builder', 'Work.', { run: 'r00000' }), delegate('builder', 'Work.')),
      builder: byPrompt([shell(`echo x > built.txt; ${COMMIT}`), TELL_DONE]),
    }),
  );
  const { id } = await api.start('narrow', { role: 'boss' });
  const run = await api.reaches(id, 'done');

  expect(
    callsOf('narrow', 'boss')
      .slice(1, 6)
      .map((call) => call.lastToolResult),
  ).toEqual([
    expect.stringMatching(/no role "bilder".*builder/),
    expect.stringMatching(/broken\.md.*line \d/),
    expect.stringContaining('a cycle: boss → boss'),
    expect.stringContaining('boss may not delegate to researcher'),
    expect.stringMatching(/arguments are wrong.*run/),
  ]);
  expect(await below(id)).toMatchObject([{ role: 'builder', worktree: null, commit: run.commit }]);
  expect(small.clone('narrow').git('show', `${run.commit}:built.txt`)).toBe('x');
  expect(await api.eventTypes(id, /denied|resumed/)).toEqual(['tool.denied', 'run.resumed']);

  expect(await halctl('start', 'narrow', 'Work.', '--role', 'broken')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/broken\.md.*line \d/),
  });
});

test('the approver allows one command, denies another, and passes a third to a person', async () => {
  const { api, machine } = stack;
  machine.teach(
    'guarded',
    byRole({
      none: byPrompt([...['allow', 'deny', 'person'].map((name) => shell(`touch ${name}`)), REPORT_DONE]),
      approver: (call) => {
        const decision = /touch (\w+)/.exec(call.lastUserText)?.[1];
        return byPrompt([{ tool: 'hal_decide', args: { decision, reason: `Because of ${decision}.` } }])(
          call,
        );
      },
    }),
  );
  const { id } = await api.start('guarded');
  const { approvalIds } = await api.reaches(id, 'waiting', 'approval');
  expect(await api.approvals()).toMatchObject([
    { id: approvalIds[0], detail: expect.stringContaining('Because of person.') },
  ]);
  await halctl('approve', 'guarded');
  await api.reaches(id, 'done');

  expect(['allow', 'deny', 'person'].filter((file) => small.clone('guarded').has(file))).toEqual([
    'allow',
    'person',
  ]);
  expect(callsOf('guarded', 'none')[2]?.lastToolResult).toContain('Because of deny.');
  expect(callsOf('guarded', 'none')[0]?.toolNames).not.toContain('hal_decide');
  expect(await api.eventTypes(id, /approval.requested/)).toHaveLength(1);
});
