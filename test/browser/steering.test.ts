import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { Plan } from '../../protocol/records/plans.js';
import { launchChromium } from '../../scripts/chromium.mjs';
import { Tab } from '../support/browser/tab.js';
import { awaitFile, byPrompt, bySession, COMMIT, REPORT_DONE, setStatus, shell } from '../support/model.js';
import { GITHUB_TOKEN } from '../support/secrets.js';
import { Stack, TOKEN } from '../support/stack.js';
import { byRole, verdict } from '../support/team.js';

let stack: Stack;
let browser: Browser;
let tab: Tab;

const HANG = { hang: true } as const;

beforeAll(async () => {
  stack = await Stack.prepare({
    projects: {
      watched: { verify: 'test -e fixed || { echo Nothing is fixed.; exit 1; }' },
      guarded: { permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] },
      reviewed: {
        review: ['validator'],
        gates: [{ file: 'PLAN.md', level: 'soft' }],
        auto_intervention: { check_retries: 0 },
      },
      ...Object.fromEntries(
        ['asking', 'steered', 'lib', 'app', 'planned', 'bare', 'outage', 'placed'].map((name) => [name, {}]),
      ),
    },
    config: {
      auto_intervention: { handover: { timeout_sec: 10, max_wait_sec: 1 } },
      dependencies: { app: { depends_on: ['lib'] } },
    },
  });
  const { machine } = stack;
  machine.write('tools/keep', '');
  machine.writeJson('env-manifest.json', {
    projects: {
      bare: {
        tools: ['frob'],
        env_vars: { PATH: machine.path('tools') },
        install: { frob: `ln -s /bin/echo ${machine.path('tools/frob')}` },
      },
    },
  });
  [browser] = await Promise.all([launchChromium(), stack.startAll()]);
  tab = await (await Tab.open(browser, stack.api.url)).signIn(TOKEN);
});
afterEach(() => tab.requireCalm());
afterAll(() => Promise.all([browser?.close(), stack.destroy()]));

// No test loads the page again, so all that they see has come by itself.

function article(name: string | RegExp) {
  return tab.page.getByRole('article', { name });
}

function shows(state: string) {
  return tab.sees(state, tab.page.locator('.page > .heading .badge'));
}

async function openRun(id: string) {
  await tab.follow('Runs');
  await tab.follow(new RegExp(id));
}

test('a run is watched from its start to its end: transcript, timeline, diff and checks', async () => {
  const { machine, api } = stack;
  const go = machine.path('go');
  machine.teach(
    'watched',
    byPrompt(
      [
        shell(awaitFile(go)),
        shell(`echo forty-two > answer.txt && ${COMMIT}`),
        REPORT_DONE,
        { text: 'It is written.' },
      ],
      [shell('touch fixed'), REPORT_DONE],
    ),
  );
  await tab.sees('No runs yet');

  const { id } = await api.start('watched', { goal: 'Write the answer.' });
  await tab.sees('working', article('node-1'));
  await tab.follow(new RegExp(id), article('node-1'));
  await shows('working');
  await tab.sees('You are working on the project', tab.region('Transcript'));
  expect(await tab.text()).not.toContain('It is written.');

  machine.write('go', '');
  await tab.sees('It is written.', tab.region('Transcript'));
  await shows('done');
  await tab.sees(/^Done/, tab.region('Timeline'));
  expect(await tab.region('Timeline').innerText()).toMatch(
    /Session 1[^]*Check[^]*Resumed A check had failed[^]*Check[^]*Done/,
  );
  expect(await tab.page.getByRole('link', { name: /Temporal/ }).getAttribute('href')).toBe(
    (await api.run(id)).temporalUrl,
  );

  await tab.follow('Diff');
  await tab.sees('+forty-two');
  await tab.follow('Checks');
  await tab.sees('Nothing is fixed.', article('Check 1'));
  await tab.sees('passed', article('Check 2'));
  expect(tab.page.url()).toBe(`${api.url}/runs/${id}/checks`);
});

test('permissions, a question and a blocked run are answered on the overview', async () => {
  const { machine, api } = stack;
  const question = {
    question: 'Which format?',
    header: 'Format',
    options: [{ label: 'Markdown', description: 'Plain' }],
  };
  machine.teach('guarded', byPrompt([shell('touch allowed'), shell('touch refused'), REPORT_DONE]));
  machine.teach(
    'asking',
    byPrompt(
      [{ tool: 'question', args: { questions: [question] } }, shell(setStatus('blocked: No schema'))],
      [REPORT_DONE],
    ),
  );
  await tab.follow(/^Overview/);

  const guarded = await api.start('guarded');
  await tab.press('Approve', article(`Permission ${(await api.asked('bash: touch allowed')).id}`));
  const second = article(`Permission ${(await api.asked('bash: touch refused')).id}`);
  await second.getByLabel('tell the model why').fill('Not that file.');
  await tab.press('Deny', second);
  await api.reaches(guarded.id, 'done');
  expect(['allowed', 'refused'].map((file) => machine.repository('guarded').has(file))).toEqual([
    true,
    false,
  ]);
  expect(JSON.stringify(machine.calls('guarded'))).toContain('Not that file.');

  const asking = await api.start('asking');
  await article(/^Question/)
    .getByLabel('Your own answer')
    .fill('Troff, please.');
  await tab.press('Answer');
  await tab.sees('No schema', article(`Run ${asking.id}`));
  await tab.press('Resume', article(`Run ${asking.id}`));
  await api.reaches(asking.id, 'done');
  expect(JSON.stringify(machine.calls('asking'))).toContain('Troff, please.');
  await article(`Run ${asking.id}`).waitFor({ state: 'detached' });
});

test('a run is told something, paused, resumed, halted, restarted and killed', async () => {
  const { machine, api } = stack;
  machine.teach('steered', ({ lastUserText }) =>
    /hand over/.test(lastUserText) ? { text: 'Noted.' } : HANG,
  );
  const { id } = await api.start('steered');
  await openRun(id);
  await shows('working');

  await tab.page.getByLabel('Message to the session').fill('Use the old parser.');
  await tab.press('Inject');
  await tab.sees('Use the old parser.', tab.region('Transcript'));
  await tab.sees(/Message from/, tab.region('Timeline'));
  expect(await tab.page.getByLabel('Message to the session').inputValue()).toBe('');

  await tab.press('Pause');
  await shows('paused');
  await tab.press('Resume');
  await shows('working');
  await api.until('the model to get the message', () =>
    JSON.stringify(machine.calls('steered')).includes('Use the old parser.'),
  );

  await tab.confirm('Halt');
  await tab.sees('The fleet is halted.');
  await shows('halted');
  await tab.press('Release');
  await shows('working');

  await tab.confirm('Restart');
  await tab.sees('A person asked for it.', tab.region('Timeline'));
  await tab.sees('Session 2', tab.region('Timeline'));

  await tab.press('Kill');
  await tab.press('Go back');
  await tab.confirm('Kill');
  await shows('killed');
  expect(await api.eventTypes(id, /^run.(injected|handover|killed)/)).toEqual([
    'run.injected',
    'run.handover',
    'run.killed',
  ]);
  expect(await tab.page.getByRole('main').getByRole('button').count()).toBe(0);
});

test('a run is started from the graph by keyboard alone, and the colours follow it', async () => {
  const { machine, api } = stack;
  const { keyboard } = tab.page;
  machine.teach('lib', byPrompt([shell(awaitFile(machine.path('lib-go'))), REPORT_DONE]));
  machine.teach('app', () => HANG);
  machine.repository('app').write({ '.context/PROGRESS.md': '# App\n\nBuild the app.\n' });

  await tab.tabTo(tab.page.getByRole('link', { name: 'Graphs' }));
  await keyboard.press('Enter');
  await tab.tabTo(tab.page.getByRole('link', { name: /^lib/ }));
  await keyboard.press('Enter');
  await tab.tabTo(tab.page.getByLabel('Goal'));
  await keyboard.type('Write the parser.');
  await keyboard.press('Control+Enter');

  await tab.page.locator('.vertex.active[title=lib]').waitFor();
  expect((await api.status('lib')).runs).toMatchObject([{ goal: 'Write the parser.' }]);
  machine.write('lib-go', '');
  await tab.page.locator('.vertex.good[title=lib]').waitFor();
  await tab.page.locator('.vertex.active[title=app]').waitFor();
  await api.steer('kill', 'app');
  await tab.page.locator('.vertex.bad[title=app]').waitFor();
});

async function startFromForm(goal: string, choosePlace: () => Promise<void>) {
  await tab.follow('Runs');
  await tab.follow('Start a run');
  await tab.page.getByLabel('Project', { exact: true }).fill('placed');
  await tab.page.getByLabel('Goal').fill(goal);
  await tab.page.getByText('More options').click();
  await choosePlace();
  await tab.press('Start');
  await shows('done');
  return (await stack.api.status('placed')).runs.find((run) => run.goal === goal);
}

test("the start form takes a base and a branch, or stays in place, and the run's page has its cautions", async () => {
  const repository = stack.machine.repository('placed');
  const field = (label: string) => tab.page.getByRole('textbox', { name: label, exact: true });
  repository.git('tag', 'v1');
  repository.commit({ 'later.txt': 'After the tag.\n' });
  repository.write({ 'mine.txt': "A person's draft.\n" });
  stack.machine.teach('placed', byPrompt([shell('echo work > work.txt'), REPORT_DONE]));

  const aside = await startFromForm('Mend the release.', async () => {
    await field('Base').fill('v1');
    await field('Branch').fill('fix/release');
  });
  expect(aside).toMatchObject({ base: 'v1', branch: 'fix/release', worktree: expect.any(String) });
  expect(repository.git('rev-parse', 'fix/release^')).toBe(repository.git('rev-parse', 'v1'));
  expect(await tab.text()).toMatch(/Base\s+v1\s+Branch\s+fix\/release\s+Worktree/i);
  expect(await tab.text()).not.toContain('Caution:');

  const inPlace = await startFromForm('Work here.', async () => {
    await tab.page.getByLabel(/^In place/).check();
    expect([await field('Base').isDisabled(), await field('Branch').isDisabled()]).toEqual([true, true]);
  });
  expect(inPlace).toMatchObject({ branch: 'main', worktree: null });
  await tab.sees("Caution: The result leaves out a person's uncommitted changes in mine.txt.");
});

test('a plan is followed, cancelled and retried', async () => {
  const { machine, api } = stack;
  machine.teach(
    'planned',
    bySession(() => HANG, byPrompt([REPORT_DONE])),
  );
  const { id } = await api.read(Plan, 'POST', '/plans', {
    project: 'planned',
    tasks: [{ id: 'only', prompt: 'Work.' }],
  });
  await tab.follow('Graphs');
  await tab.follow(id);
  await tab.page.locator('.vertex.active[title=only]').waitFor();
  await api.until('the first session', () => machine.calls('planned').length > 0);

  await tab.confirm('Cancel the plan');
  await shows('cancelled');
  await tab.press('Retry');
  await tab.page.locator('.vertex.good[title=only]').waitFor();
  expect((await api.read(Plan, 'GET', `/plans/${id}`)).tasks).toMatchObject([{ state: 'done' }]);
});

test('an install is approved, and a drifted AGENT.md is shown and replaced', async () => {
  const { machine } = stack;
  const agentMd = machine.path('projects/bare/AGENT.md');
  await tab.follow('Environments');
  await tab.sees('frob', tab.region('Failing checks'));
  await tab.follow(/: bare on node-1/);
  const site = tab.region('bare on node-1');

  await tab.press('Approve', site);
  await tab.sees('ready', site);
  expect(existsSync(machine.path('tools/frob'))).toBe(true);

  appendFileSync(agentMd, 'A line of my own.\n');
  await tab.press('Check now');
  await tab.sees('A line of my own.', tab.region('AGENT.md against its template'));
  await tab.press('Provision');
  await tab.sees('Did let git see the edited AGENT.md.');
  expect(readFileSync(agentMd, 'utf8')).toContain('A line of my own.');
  await tab.confirm('Replace edits');
  await tab.sees('It matches its template.');
});

test('a killed supervisor shows as reconnecting, loses no typed text, and the page catches up', async () => {
  const { machine, api } = stack;
  const box = tab.page.getByLabel('Message to the session');
  machine.teach(
    'outage',
    byPrompt([shell(awaitFile(machine.path('outage-go'))), REPORT_DONE, { text: 'Done in the dark.' }]),
  );
  const { id } = await api.start('outage');
  await openRun(id);
  await api.until('the first call', () => machine.calls('outage').length > 0);

  await stack.supervisor.stop('SIGKILL');
  await tab.sees('Reconnecting', tab.page.getByLabel('Connection'));
  await tab.sees('It catches up by itself.');
  await shows('working');
  await box.fill('Are you there?');
  await tab.press('Inject');
  await tab.sees('look whether this took effect', tab.page.getByRole('alert'));
  machine.write('outage-go', '');
  await api.until('the turn to end', () => machine.calls('outage').length === 3);

  // The run ends while the stream is still cut, so only catching up can bring the timeline to its end.
  await tab.page.route('**/events/stream*', (route) => route.abort());
  await stack.startSupervisor();
  await api.reaches(id, 'done');
  await tab.page.unroute('**/events/stream*');
  await tab.isLive();
  await shows('done');
  await tab.sees('Done', tab.region('Timeline'));
  await tab.sees('Done in the dark.', tab.region('Transcript'));
  expect(await box.inputValue()).toBe('Are you there?');
});

test('a gate is forced, a finding allowed and a rejected run rolled back; then its report is copied, and its outcome found', async () => {
  const { machine, api } = stack;
  machine.teach(
    'reviewed',
    byRole({
      none: byPrompt([shell(`echo ${GITHUB_TOKEN} > sample.txt`), REPORT_DONE], [REPORT_DONE]),
      validator: byPrompt([verdict('reject', 'It is no printer.')]),
    }),
  );
  const { id } = await api.start('reviewed', { goal: 'Write the printer.' });
  await openRun(id);
  await tab.sees('PLAN.md is missing');
  await tab.confirm('Force');
  await tab.follow('Checks');
  await tab.confirm('Allow', article(/^Finding/));
  await tab.sees(/allowed by/);
  await shows('check failed');
  await tab.press('Resume');
  await tab.sees(/validator.*Review the change/, tab.region('Delegations'));
  await tab.confirm('Roll back', article(/^Review/));
  await shows('rolled back');

  await tab.follow('Report');
  await tab.sees('It is no printer.', tab.region('Work'));
  await tab.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await tab.press('Copy');
  await tab.sees('The report is copied.');
  expect(await tab.page.evaluate('navigator.clipboard.readText()')).toMatch(
    /^## Run[^]*killed \(rolled_back\)[^]*soft \| forced/,
  );

  await tab.follow('Memory');
  await tab.page.getByLabel('Project').selectOption('reviewed');
  await tab.page.getByRole('textbox', { name: 'Note' }).fill('The scanner is slow.');
  await tab.press('Add');
  await tab.sees('The scanner is slow.', article(/^Entry/));
  await tab.page.getByLabel('Search the memory').fill('printers');
  await tab.page.getByText('The scanner is slow.').waitFor({ state: 'detached' });
  await tab.confirm('Forget', article(/^Entry/));
  await tab.sees('Nothing matches.');
});
