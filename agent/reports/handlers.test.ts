import { expect, test } from '@jest/globals';
import { Diff, Transcript } from '../../protocol/records/work.js';
import { readDiff, readTranscript } from '../../protocol/requests/index.js';
import { MAX_FRAME_BYTES } from '../../protocol/wire.js';
import { silentLog } from '../../test/support/failures.js';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { Workshop } from '../../test/support/workshop.js';
import type { Workspace } from '../repository/git/index.js';
import { Projects } from '../repository/projects.js';
import { Masker } from '../secrets/index.js';
import { reportHandlers } from './handlers.js';
import { RunEndRecorder } from './run-end-recorder.js';

const newFolder = scratchFolders();
const TOKEN = 'the-token-of-hal';
const run = { project: 'app', runId: 'r1', commit: null };
const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

function node(said: string[] = []) {
  const repository = new Repository(newFolder());
  const { directory, workspace } = repository;
  const measured: unknown[] = [];
  const { ownership } = new Workshop(newFolder());
  const holder = { ...run, ...workspace };
  const endings = new RunEndRecorder(
    ownership,
    { emit: (_type, _origin, data) => measured.push(data) },
    silentLog,
  );
  let place: Workspace | null = workspace;

  const handlers = reportHandlers({
    projects: new Projects([{ name: 'app', directory }], () => workspace.contextFolder),
    runs: { placeOf: () => place },
    harness: { transcript: async () => said.map((text) => ({ at: '', role: 'tool', text })) },
    ownership,
    masker: new Masker({}, TOKEN),
  });
  const ask = (request: object, args: object) => handlers.find(({ type }) => type === request)?.act(args, '');
  return {
    repository,
    measured,
    begin: async () => {
      await ownership.begin(holder, async () => false);
      await ownership.snapshot(holder, 'start');
      await ownership.beginWrite(holder, 's1', 'run');
    },
    end: () => endings.record({ ...holder, verify: null }).then(() => (place = null)),
    diff: async () => Diff.parse(await ask(readDiff, run)),
    transcript: async (tail?: number) =>
      Transcript.parse(await ask(readTranscript, { project: 'app', sessionId: 's1', tail })),
  };
}

test("a diff holds the run's own changes, outside .context/, and outlasts later work", async () => {
  const { repository, measured, begin, end, diff } = node();
  repository.write({ 'earlier.txt': 'x\n', '.context/PROGRESS.md': 'a\n' });
  await begin();
  repository.write({ 'README.md': 'new\n', 'new.txt': 'a\nb\n', image: '\0', '.context/PROGRESS.md': 'b\n' });

  const live = await diff();
  await end();
  repository.write({ 'later.txt': 'x\n' });

  expect(live).toMatchObject({ size: { files: 3, insertions: 3, deletions: 1 }, truncated: false });
  expect(measured).toEqual([{ ...live.size, commits: [], cautions: [] }]);
  expect(await diff()).toEqual(live);
});

test("a diff runs none of the repository's drivers", async () => {
  const { repository, begin, diff } = node();
  repository.git('config', 'diff.own.textconv', 'touch ran; cat');
  repository.git('config', 'diff.own.command', 'touch ran');
  await begin();
  repository.write({ '.gitattributes': '* diff=own\n' });

  expect((await diff()).patch).toContain('+* diff=own\n');
  expect(repository.has('ran')).toBe(false);
});

test('a huge diff is masked and cut to fit a frame, and its size stays whole', async () => {
  const { repository, begin, diff } = node();
  await begin();
  repository.write({ 'big.txt': `\u0001"한글" ${TOKEN}\n`.repeat(200_000) });

  const result = await diff();

  expect(result).toMatchObject({ size: { insertions: 200_000 }, truncated: true, masked: true });
  expect(result.patch.endsWith('[masked]\n')).toBe(true);
  expect(bytesOf(result)).toBeLessThan(MAX_FRAME_BYTES);
});

test('a run that never began has no diff, and ends all the same', async () => {
  const { measured, end, diff } = node();
  await end();

  expect(measured).toEqual([]);
  await expect(diff()).rejects.toMatchObject({ code: 'no_snapshot' });
});

test('a run ends even if its last snapshot fails', async () => {
  const { repository, measured, begin, end } = node();
  await begin();
  repository.write({ '.git/index': 'broken' });

  await end();
  expect(measured).toEqual([]);
});

test('a transcript keeps its newest entries, and masks before it cuts', async () => {
  const { transcript } = node([...Array<string>(30).fill(`${'x'.repeat(99_993)}${TOKEN}`), 'last']);

  const whole = await transcript();

  expect(whole).toMatchObject({ total: 31, truncated: true });
  expect(whole.entries.at(-1)?.text).toBe('last');
  expect(whole.entries[0]?.text.slice(-8)).toBe('x[maske…');
  expect(bytesOf(whole)).toBeLessThan(MAX_FRAME_BYTES);
  expect(await transcript(1)).toMatchObject({ entries: [{ text: 'last' }], truncated: false });
});
