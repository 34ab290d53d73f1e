import { readFileSync } from 'node:fs';
import { packageFile } from '../../../platform/paths.js';
import { byPrompt, bySession, isHandoverPrompt, REPORT_DONE } from '../../support/model.js';
import { TestNode } from '../../support/nodes.js';
import type { Stack } from '../../support/stack.js';

export const SPARE = 'spare';

/** A second node, from which a run moves away. Then it is upgraded, and removed. */
export async function useSpareNode(stack: Stack) {
  const spare = new TestNode(stack, SPARE, ['moved'], {
    opencode_bin: packageFile('node_modules/.bin/opencode'),
  });
  await spare.start();
  await moveRun(stack);
  await spare.agent.stop();
  await upgrade(stack);
}

async function moveRun({ api, machine }: Stack) {
  const repository = machine.repository('moved');
  repository.git('remote', 'add', 'origin', repository.directory);
  const stuck = (call) => (isHandoverPrompt(call) ? { text: 'Noted.' } : { hang: true });
  machine.teach('moved', bySession(stuck, byPrompt([REPORT_DONE])));

  const { id } = await api.start('moved', { node: SPARE });
  await api.until(
    'its first call',
    async () => machine.calls('moved').length > 0 && (await api.run(id)).sessionId,
  );
  await api.steer('restart', id, { node: 'node-1' });
  await api.reaches(id, 'done');
}

async function upgrade({ api, machine }: Stack) {
  const older = `${readFileSync(packageFile('dist/hal-agent.js'), 'utf8')}\n// Another build.\n`;
  const args = ['--upgradable', '--config', machine.path(SPARE, 'agent.config.json')];
  const agent = machine.launch(
    { executable: process.execPath },
    [machine.write(`${SPARE}/hal-agent.mjs`, older), ...args],
    machine.home(`${SPARE}/home`),
  );
  await agent.says(/Connected to/);

  await api.call('POST', '/upgrades', { node: SPARE });
  await api.until(
    'the upgrade',
    async () => (await api.call('GET', '/upgrades')).body.items[0].state === 'done',
  );
  await api.call('POST', `/nodes/${SPARE}/remove`, { force: true });
  await agent.stop();
}
