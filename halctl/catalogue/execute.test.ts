import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import * as z from 'zod';
import { defineCommand } from '../../protocol/commands/index.js';
import { answer, FakeSupervisor, hangUp, refuse, staySilent } from '../testing/fake-supervisor.js';
import { invoke } from '../testing/invoke.js';
import { aRun } from '../testing/records.js';

let supervisor: FakeSupervisor;

beforeEach(async () => {
  supervisor = await new FakeSupervisor().listen();
});
afterEach(() => supervisor.close());

describe('arguments', () => {
  test('a new catalogue command needs no code of its own', async () => {
    const approve = defineCommand({
      name: 'approve',
      summary: '',
      access: 'operator',
      route: { method: 'POST', path: '/approve', status: 200 },
      usage: { positionals: ['ids'], examples: [] },
      args: z.strictObject({
        ids: z.array(z.string()).min(1),
        budgetUsd: z.number().optional(),
        dryRun: z.boolean().optional(),
        scope: z.enum(['once', 'always']),
      }),
      result: z.object({}),
      view: () => ({ title: 'Approved' }),
    });
    supervisor.on('POST /approve', answer({}));

    const argv = ['approve', 'a', 'b', '--budget-usd', '1.5', '--dry-run', '--scope', 'once'];
    const { stdout } = await invoke(supervisor.url, argv, { catalogue: [approve] });

    expect(stdout).toBe('Approved\n');
    expect(supervisor.received[0]?.body).toBe(
      '{"ids":["a","b"],"budgetUsd":1.5,"dryRun":true,"scope":"once"}',
    );
  });

  test('a path parameter is escaped, and a message is sent unchanged', async () => {
    const message = '--json "$(id)" {{x}}\n<b>';
    supervisor.on('POST /sessions/a%2Fb%20c/inject', answer(aRun(), 202));

    await invoke(supervisor.url, ['inject', 'a/b c', '--', message]);

    expect(supervisor.received).toMatchObject([
      { body: JSON.stringify({ message }), headers: { authorization: 'Bearer secret' } },
    ]);
  });

  test.each([
    [['runs', '--limit', 'many'], '--limit must be a number.'],
    [['runs', '--limit', '5000'], '--limit must be at most 1000.'],
    [['inject', 'app', ' '], 'MESSAGE must not be empty.'],
    [['start', 'app', '--model', 'gpt'], '--model must be provider/model'],
    [['kill', '..'], 'TARGET cannot be "..".'],
  ])('%j is wrong usage, and nothing is sent', async (argv, problem) => {
    const { status, stderr } = await invoke(supervisor.url, argv);

    expect(status).toBe(2);
    expect(stderr).toContain(problem);
    expect(supervisor.received).toEqual([]);
  });
});

describe('results', () => {
  test('--json keeps the fields of a newer supervisor', async () => {
    const page = { items: [{ ...aRun(), novel: 1 }], next: 'r1' };
    supervisor.on('GET /runs', answer(page));

    const { stdout } = await invoke(supervisor.url, ['runs', 'app', '--limit', '1', '--json']);

    expect(JSON.parse(stdout)).toEqual(page);
    expect(supervisor.lines()).toEqual(['GET /runs?project=app&limit=1']);
  });

  test('a list says how to get its next page', async () => {
    supervisor.on('GET /runs', answer({ items: [aRun()], next: 'r1' }));
    expect((await invoke(supervisor.url, ['runs'])).stdout).toContain('--after r1');
  });
});

describe('failures', () => {
  test('a refusal shows its cause and its fix, and is not retried', async () => {
    supervisor.on('POST /runs', refuse(409, 'project_busy'));

    const outcome = await invoke(supervisor.url, ['start', 'app']);

    expect(outcome).toEqual({ status: 1, stdout: '', stderr: 'The cause.\nThe fix.\n' });
    expect(supervisor.received).toHaveLength(1);
  });

  test('--json prints the error body, even with an unknown code', async () => {
    supervisor.on('GET /nodes', refuse(409, 'novel'));

    const { stdout, stderr } = await invoke(supervisor.url, ['nodes', '--json']);

    expect(JSON.parse(stdout)).toEqual({ error: { code: 'novel', message: 'The cause.', hint: 'The fix.' } });
    expect(stderr).toBe('');
  });

  test('a POST whose answer is lost is repeated with the same key', async () => {
    supervisor.on('POST /runs', hangUp, answer(aRun(), 202));

    const { status } = await invoke(supervisor.url, ['start', 'app']);

    const [first, second] = supervisor.received.map(({ headers }) => headers['idempotency-key']);
    expect(status).toBe(0);
    expect(first).toBeDefined();
    expect(second).toBe(first);
  });

  test('a closed port is unreachable', async () => {
    await supervisor.close();
    const outcome = await invoke(supervisor.url, ['nodes']);
    expect(outcome).toMatchObject({ status: 3, stderr: expect.stringContaining('nothing listens there') });
  });

  test('a supervisor that never answers is unreachable', async () => {
    supervisor.on('GET /nodes', staySilent);
    const outcome = await invoke(supervisor.url, ['nodes'], { timeouts: { responseMs: 30 } });
    expect(outcome).toMatchObject({ status: 3, stderr: expect.stringContaining('did not answer in time') });
  });

  test("a proxy's error page is unreachable", async () => {
    supervisor.on('GET /nodes', answer('Bad Gateway', 502));
    expect((await invoke(supervisor.url, ['nodes'])).status).toBe(3);
  });
});
