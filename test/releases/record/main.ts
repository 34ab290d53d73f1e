import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../../protocol/errors.js';
import { startBilling } from '../../fakes/billing/index.js';
import { serve } from '../../fakes/server.js';
import { Stack } from '../../support/stack.js';
import { publicNames } from '../public-names.js';
import { emptyMachineRoot, Release } from '../release.js';
import { finishSomeWork, installPack, meetTrouble } from './ended-work.js';
import { beginLiveWork } from './live-work.js';
import { pack, readAnswers, readLiveRuns, stopWithFullSpool } from './machine.js';
import { OPTIONS, writeManifest } from './projects.js';
import { useSpareNode } from './spare-node.js';

async function record(stack: Stack, release: Release) {
  const write = (file: string, value: unknown) =>
    writeFileSync(release.path(file), `${JSON.stringify(value, null, 1)}\n`);
  const writeLines = (file: string, values: unknown[]) =>
    writeFileSync(release.path(file), values.map((value) => `${JSON.stringify(value)}\n`).join(''));

  await stack.startAll();
  await finishSomeWork(stack);
  await meetTrouble(stack);
  await useSpareNode(stack);
  await installPack(stack);
  const spooled = await beginLiveWork(stack);
  await stack.withTemporal(async (client) => {
    // Years later, Temporal would go through every tick that they have missed.
    for await (const { scheduleId } of client.schedule.list())
      await client.schedule.getHandle(scheduleId).pause();
  });
  const { token } = (await stack.api.call('POST', '/tokens', { name: 'reader', access: 'viewer' })).body;

  for (const [file, names] of Object.entries(publicNames())) write(file, names);
  writeLines('wire.jsonl', stack.proxy.passed);
  const [liveRuns, answers] = [await readLiveRuns(stack), await readAnswers(stack)];
  write('machine.json', { options: OPTIONS, viewerToken: token, spooled, liveRuns, answers });
  copyFileSync((await stack.api.call('POST', '/backups', {})).body.path, release.path('backup.db.gz'));

  await stopWithFullSpool(stack, spooled.runId);
  pack(stack, release.path('machine.tar.gz'));
}

/** With a provider's bill, a channel and a monitor, as some workflows run only for those. */
async function withStack(use: (stack: Stack) => Promise<void>) {
  const billing = await startBilling({ days: 3 });
  billing.fail({ status: 401 });
  const listener = await serve({ handle: () => ({}), faultReply: () => ({}) });
  const root = emptyMachineRoot();
  const services = {
    cost: { providers: { anthropic: billing.providers(`${root}/google-key.json`).anthropic } },
    channels: { n8n: { webhook_url: listener.url } },
    ping_url: listener.url,
  };
  const stack = await Stack.prepare({
    ...OPTIONS,
    config: { ...OPTIONS.config, ...services },
    root,
    proxied: true,
  });
  // A session's record holds it, and should tell nothing of this machine.
  stack.machine.env.PATH = '/usr/local/bin:/usr/bin:/bin';
  writeManifest(stack);
  await use(stack).finally(() => Promise.all([stack.destroy(), billing.close(), listener.close()]));
}

async function main([name = '', ...others]: string[]) {
  if (!/^\w[\w.-]*$/.test(name) || others.length > 0)
    throw new Error('Usage: npm run record-release -- VERSION');
  const release = new Release(name);
  if (existsSync(release.path()))
    throw new Error(`${name} is recorded, and a release never changes. Give another version.`);

  mkdirSync(release.path(), { recursive: true });
  try {
    await withStack((stack) => record(stack, release));
  } catch (error) {
    rmSync(release.path(), { recursive: true });
    throw error;
  }
  console.log(`Recorded ${release.path()}.`);
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  console.error(`record-release: ${messageOf(error)}`);
  process.exitCode = 1;
}
