import { parseArgs } from 'node:util';
import { aborted, runDaemon } from '../platform/daemon.js';
import { halctlCommand } from '../platform/halctl-command.js';
import { HalError } from '../protocol/errors.js';
import type { Run } from '../protocol/records/index.js';
import { Api } from './api.js';
import { startModel } from './model/index.js';
import { Narrator } from './narrator.js';
import { playScenes } from './player.js';
import { Sandbox } from './sandbox.js';
import { SCENES } from './scenes/index.js';
import { SecondNode } from './second-node.js';
import { Stack } from './stack.js';
import { tour } from './tour.js';

await runDaemon('halctl up --demo', async (stopping) => {
  const { values: flags } = parseArgs({ options: { once: { type: 'boolean' }, json: { type: 'boolean' } } });
  const narrator = new Narrator(flags.json ? () => {} : console.log);
  const sandbox = new Sandbox();
  const model = await startModel({ respond: playScenes(SCENES, (scene) => sandbox.directoryOf(scene)) });
  const stack = new Stack();
  const secondNode = new SecondNode();

  try {
    narrator.introduce(sandbox.root);
    const plan = await sandbox.prepare(SCENES, model.url);
    const addresses = await stack.start(plan.stack, stopping);
    narrator.showDashboard(addresses.dashboardUrl);
    await secondNode.start(plan.secondNode, addresses.url, stopping);
    const runs = await tour(SCENES, new Api(addresses.url, plan.stack.token), narrator, stopping);

    if (flags.json) console.log(JSON.stringify({ ...addresses, runs }));
    narrator.conclude(runs);
    if (flags.once) return requireDone(runs);

    narrator.invite(halctlCommand({ ...process.env, HAL_HOME: sandbox.halHome }), runs);
    await Promise.race([aborted(stopping), stack.lost(), secondNode.lost()]);
  } catch (error) {
    if (!stopping.aborted) throw error;
    if (flags.once) throw new HalError('demo_failed', 'It was stopped before its end.', 'Run it again.');
  } finally {
    narrator.close();
    await secondNode.stop();
    await stack.stop();
    await model.close();
    sandbox.remove();
  }
});

function requireDone(runs: Run[]): void {
  const done = runs.filter(({ state }) => state === 'done').map(({ project }) => project);
  const unfinished = SCENES.map(({ project }) => project).filter((project) => !done.includes(project));
  if (unfinished.length > 0) throw new HalError('demo_failed', `Not done: ${unfinished.join(', ')}.`);
}
