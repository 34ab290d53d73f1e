import { beforeAll, expect, test } from '@jest/globals';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { packageFile } from '../../platform/paths.js';
import { Release } from './release.js';

const workflowBundle = { codePath: packageFile('dist/workflow-bundle.js') };

beforeAll(() => {
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { forward: {} } },
  });
});

async function failuresOf(histories: { workflowId: string; history: unknown }[]) {
  const outcomes = new Map<string, string | undefined>();
  for await (const { workflowId, runId, error } of Worker.runReplayHistories({ workflowBundle }, histories))
    outcomes.set(`${workflowId} ${runId}`, error?.message);

  expect(outcomes.size).toBe(histories.length);
  return [...outcomes].filter(([, message]) => message !== undefined).map((failure) => failure.join(': '));
}

test.each(Release.all())('every workflow of $name replays', async (release) => {
  expect(await failuresOf(release.jsonLines('histories.jsonl'))).toEqual([]);
});

test('a workflow that takes another step than it took does not', async () => {
  const [release] = Release.all();
  const ping = release?.jsonLines('histories.jsonl').find(({ type }) => type === 'ping');
  const altered = JSON.stringify(ping).replace(
    '"activityType":{"name":"ping"}',
    '"activityType":{"name":"pong"}',
  );
  expect(await failuresOf([JSON.parse(altered)])).toEqual([expect.stringMatching(/nondeterminism/i)]);
});
