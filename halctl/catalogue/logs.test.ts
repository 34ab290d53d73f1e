import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { answer, FakeSupervisor, stream } from '../testing/fake-supervisor.js';
import { invoke } from '../testing/invoke.js';
import { anEvent } from '../testing/records.js';

let supervisor: FakeSupervisor;

beforeEach(async () => {
  supervisor = await new FakeSupervisor().listen();
});
afterEach(() => supervisor.close());

test.each([
  [[], 'tail=50'],
  [['20'], 'tail=20'],
  [['app'], 'project=app&tail=50'],
  [['2048', '5'], 'project=2048&tail=5'],
  [['--after', '9'], 'after=9'],
  [['--limit', '5'], 'limit=5&tail=5'],
])('logs %j asks for %s', async (argv, query) => {
  await invoke(supervisor.url, ['logs', ...argv]);
  expect(supervisor.lines()).toEqual([`GET /events?${query}`]);
});

test('--follow has no gap and no repeat, also across a broken connection', async () => {
  const events = [1, 2, 3, 4].map((id) => ({ ...anEvent(id, 'session.busy'), novel: true }));
  supervisor.on('GET /events', answer({ items: events.slice(0, 2), next: null }));
  supervisor.on('GET /events/stream', stream(events.slice(2, 3), 'broken'), stream(events.slice(2)));

  const { status, stdout } = await invoke(supervisor.url, ['logs', 'app', '-f', '--json'], { head: 4 });

  expect(status).toBe(0);
  expect(stdout).toBe(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  expect(supervisor.lines()[1]).toBe('GET /events/stream?project=app&after=2');
});

test('--follow on an empty log starts at its beginning', async () => {
  supervisor.on('GET /events', answer({ items: [], next: null }));
  supervisor.on('GET /events/stream', stream([anEvent(1, 'node.online')]));

  const { stdout } = await invoke(supervisor.url, ['logs', '--follow'], { head: 1 });

  expect(stdout).toContain('node.online');
  expect(supervisor.lines()[1]).toBe('GET /events/stream?after=0');
});
