import { appendFileSync } from 'node:fs';
import { PAGES, withQuery } from '../../../protocol/http/dashboard.js';
import { Plan } from '../../../protocol/records/plans.js';
import { startBilling } from '../../fakes/billing/index.js';
import { FakeNode } from '../fake-node.js';
import { byPrompt, bySession, COMMIT, REPORT_DONE, setStatus, shell } from '../model.js';
import { SpendingNode } from '../spending-node.js';
import { Stack } from '../stack.js';

/** It has no slash, so it can also name a folder. */
export const MARKUP = '<img src=x onerror=alert(1)>';
export const ODD_NAME = `${MARKUP} 50%&a#b`;

const DAY_MS = 86_400_000;
const QUESTION = {
  question: 'Which format should the manual have?',
  header: 'Format',
  options: ['Markdown', MARKUP].map((label) => ({ label, description: 'A format' })),
};

/** A real stack with something to show on every page, and markup in every kind of text. */
export async function startBusyFleet() {
  const billing = await startBilling();
  const stack = await Stack.prepare();
  const { machine, api } = stack;
  machine.writeJson('env-manifest.json', {
    version: '1.0',
    projects: {
      lib: {},
      [ODD_NAME]: {},
      tools: { tools: ['no-such-linter'], install: { 'no-such-linter': `echo '${MARKUP}'` } },
    },
  });
  teach(stack);

  await stack.startSupervisor({
    projects: {
      lib: { verify: `test -e fixed || { echo '${MARKUP}'; exit 1; }`, publish: 'off' },
      app: { goal: 'Deploy the app.', permissions: [{ tool: 'bash', pattern: 'touch *', action: 'ask' }] },
      manual: { goal: 'Write the manual.' },
      site: { goal: 'Build the site.' },
      tools: {},
      planned: {},
      [ODD_NAME]: {},
    },
    config: {
      timezone: 'UTC',
      budget: { daily_usd: 60, monthly_usd: 1200 },
      dependencies: {
        app: { depends_on: ['lib'] },
        manual: { depends_on: ['lib'] },
        site: { depends_on: ['app', 'manual', 'lib', ODD_NAME] },
      },
      cost: { providers: { anthropic: billing.providers(machine.path('google-key.json')).anthropic } },
    },
  });
  await stack.startAgent();

  const [done, blocked, plan] = await Promise.all([
    api.start('lib', { goal: 'Write the parser.' }),
    api.start(ODD_NAME, { goal: `Goal ${MARKUP}` }),
    api.read(Plan, 'POST', '/plans', {
      project: 'planned',
      tasks: [
        { id: MARKUP, prompt: 'First.' },
        { id: 'constructor', prompt: 'Second.', dependencies: [MARKUP] },
      ],
    }),
    addHistory(stack),
    api.call('POST', '/memory', { project: ODD_NAME, text: `Note ${MARKUP}`, pin: true }),
  ]);
  await api.reaches(done.id, 'done');
  await api.reaches(blocked.id, 'waiting');
  await api.until('every approval', async () => (await api.approvals()).length === 3);

  appendFileSync(machine.path('projects', ODD_NAME, 'AGENT.md'), `An edit ${MARKUP}\n`);
  await api.call('POST', '/env/check', { project: ODD_NAME });
  return { stack, done, blocked, plan, destroy: () => Promise.all([stack.destroy(), billing.close()]) };
}

/** Each view, with texts that show it has come, and that its markup is text. */
export function viewsOf({ done, blocked, plan }: Awaited<ReturnType<typeof startBusyFleet>>) {
  const views: [string, ...string[]][] = [
    ['/', `Because ${MARKUP}`, `Task ${MARKUP}`, `touch '${MARKUP}`, `echo '${MARKUP}'`],
    ['/runs', `Goal ${MARKUP}`],
    [`/runs/${done.id}`, `Said ${MARKUP}`],
    [`/runs/${done.id}/diff`, `+${MARKUP}`],
    [`/runs/${done.id}/checks`, MARKUP],
    [`/runs/${done.id}/report`, '### Commits'],
    [PAGES.memory(ODD_NAME), `Note ${MARKUP}`],
    [`/runs/${blocked.id}`, `on ${ODD_NAME}`],
    ['/start', 'Verify command'],
    [withQuery('/graphs', { project: ODD_NAME }), ODD_NAME, 'Verify command'],
    [withQuery(`/graphs/${plan.id}`, { task: 'constructor' }), MARKUP],
    ['/roles', 'coordinator'],
    ['/cost?by=model', `acme/${MARKUP}`],
    ['/environments', ODD_NAME, 'no-such-linter'],
    [PAGES.environment('node-1', ODD_NAME), `An edit ${MARKUP}`],
    [PAGES.environment('node-1', 'tools'), `echo '${MARKUP}'`],
  ];
  return views.map(([path, ...texts]) => ({ path, texts }));
}

function teach({ machine }: Stack) {
  machine.teach(
    'lib',
    bySession(
      byPrompt([], [shell(setStatus('done', 'CURRENT_TASK.md'))], []),
      byPrompt(
        [
          shell(`printf 'one\\n%s\\n' '${MARKUP}' > parser.txt && ${COMMIT}`),
          REPORT_DONE,
          { text: `Said ${MARKUP}` },
        ],
        [shell('touch fixed'), REPORT_DONE],
      ),
    ),
  );
  machine.teach('app', byPrompt([shell(`touch '${MARKUP}\u202etxt.exe'`), REPORT_DONE]));
  machine.teach('manual', byPrompt([{ tool: 'question', args: { questions: [QUESTION] } }, REPORT_DONE]));
  machine.teach('planned', byPrompt([shell(setStatus('blocked: The schema is missing'))]));
  machine.teach(
    ODD_NAME,
    byPrompt([
      shell(`echo '# Task ${MARKUP}' > .context/CURRENT_TASK.md; ${setStatus(`blocked: Because ${MARKUP}`)}`),
    ]),
  );
}

/** Three weeks of spend, on simulated nodes, and one node with markup for a name. */
async function addHistory({ api }: Stack) {
  await (await FakeNode.connect(api)).hello('odd', MARKUP).receives('welcome');
  for (const [index, name] of ['search', 'billing', 'mobile'].entries()) {
    const node = await new SpendingNode(name).connect(api);
    const usage = (daysAgo: number) =>
      node.use(3 + ((daysAgo * (index + 2)) % 7), {
        at: new Date(Date.now() - daysAgo * DAY_MS).toISOString(),
        model: index === 0 ? 'anthropic/claude-sonnet-4-5' : `acme/${MARKUP}`,
        contextLimit: 1200 * (index + 1),
      });
    await Promise.all(Array.from({ length: 21 }, (_, daysAgo) => usage(daysAgo)));
    if (index === 2) node.disconnect();
  }
}
