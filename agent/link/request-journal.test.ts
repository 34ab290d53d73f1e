import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import * as z from 'zod';
import { HalError } from '../../protocol/errors.js';
import { failWithFullDisk, silentLog } from '../../test/support/failures.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { gate } from '../../test/support/until.js';
import { RecordFolder } from '../storage/record-folder.js';
import { RequestJournal, serve } from './request-journal.js';

const newFolder = scratchFolders();

/** A node with one request, which answers with how often it has acted. */
function node(flags: { repeatable?: true; brake?: true } = {}) {
  const folder = newFolder();
  const type = { name: 'count', args: z.object({ text: z.string() }), result: z.number(), ...flags };
  let count = 0;
  const act = jest.fn(async (_args: { text: string }, _key: string) => ++count);
  const start = () => new RequestJournal(folder, [serve(type, act)], silentLog);
  let journal = start();

  return {
    act,
    folder,
    prune: () => journal.prune((runId) => runId === 'open'),
    restart: () => void (journal = start()),
    ask: (key: string, name = 'count', args: unknown = { text: 'a' }) =>
      journal.answer({ type: 'request', key, name, args }),
  };
}

afterEach(() => void jest.restoreAllMocks());

test('a repeat gets the stored result, also after a restart', async () => {
  const { ask, restart, act } = node();
  const first = { type: 'result', key: 'run/1', ok: true, value: 1 };

  expect(await ask('run/1')).toEqual(first);
  expect(await ask('run/1')).toEqual(first);
  restart();
  expect(await ask('run/1')).toEqual(first);
  expect(act.mock.calls).toEqual([[{ text: 'a' }, 'run/1']]);
  expect(await ask('run/2')).toMatchObject({ value: 2 });
});

test('concurrent twins act once, and hold up no other request', async () => {
  const { ask, act } = node();
  const { open, opened } = gate();
  act.mockReturnValueOnce(opened.then(() => 7));

  const twins = Promise.all([ask('k'), ask('k')]);
  expect(await ask('other')).toMatchObject({ value: 1 });
  open();
  expect(await twins).toMatchObject([{ value: 7 }, { value: 7 }]);
});

test('a request that a crash cut off acts again', async () => {
  const { ask, restart, act } = node();
  act.mockReturnValueOnce(new Promise(() => {}));
  void ask('k');
  restart();

  expect(await ask('k')).toMatchObject({ ok: true, value: 1 });
});

test.each([
  [new HalError('harness_restarting', 'Not yet.'), 'harness_restarting'],
  [new TypeError('Not yet.'), 'internal'],
])('the failure %s is answered as %s, and a repeat tries again', async (thrown, code) => {
  const { ask, act } = node();
  act.mockRejectedValueOnce(thrown);

  expect(await ask('k')).toMatchObject({ key: 'k', ok: false, error: { code, message: 'Not yet.' } });
  expect(await ask('k')).toMatchObject({ ok: true, value: 1 });
});

test('a read-only request gets a fresh answer each time', async () => {
  const { ask } = node({ repeatable: true });
  expect([await ask('k'), await ask('k')]).toMatchObject([{ value: 1 }, { value: 2 }]);
});

test('an unknown request, or one with wrong arguments, does nothing', async () => {
  const { ask, act } = node();

  expect(await ask('k', 'teleport')).toMatchObject({ ok: false, error: { code: 'unknown_request' } });
  expect(await ask('k', 'count', { text: 1 })).toMatchObject({ ok: false });
  expect(act).not.toHaveBeenCalled();
});

test('with a full disk, only a brake acts', async () => {
  const [ordinary, brake] = [node(), node({ brake: true })];
  jest.spyOn(RecordFolder.prototype, 'put').mockImplementation(failWithFullDisk);

  expect(await ordinary.ask('k')).toMatchObject({ ok: false, error: { code: 'storage_failed' } });
  expect(ordinary.act).not.toHaveBeenCalled();
  expect(await brake.ask('k')).toMatchObject({ ok: true, value: 1 });
});

test('a request whose entry is damaged acts again', async () => {
  const { ask, folder } = node();
  await ask('k');
  for (const name of readdirSync(folder)) writeFileSync(join(folder, name), '{"key');
  expect([await ask('k'), await ask('k')]).toMatchObject([{ value: 2 }, { value: 2 }]);
});

test('entries and drafts go after a month, with no restart', async () => {
  const { ask, folder, prune } = node();
  await ask('k');
  writeFileSync(join(folder, 'left.draft'), '');
  prune();
  expect(readdirSync(folder)).toHaveLength(2);

  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 86_400_000);
  prune();
  expect(readdirSync(folder)).toEqual([]);
});

test('the entries of an open run stay, however old', async () => {
  const { ask, prune } = node();
  for (const key of ['open/k', 'ended/k']) await ask(key);
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 31 * 86_400_000);
  prune();
  expect([await ask('open/k'), await ask('ended/k')]).toMatchObject([{ value: 1 }, { value: 3 }]);
});
