import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { SUBJECTS } from '../harnesses/subjects.js';
import { furnish, PROVIDER_KEY, testSandboxTable } from '../support/sandbox-table.js';
import { Stack } from '../support/stack.js';

const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;

describe.each(isRoot ? [0, NOBODY] : [undefined])('with the agent as user %s', (uid) => {
  let stack: Stack;

  beforeAll(async () => {
    stack = await Stack.prepare({ projects: { app: {} } });
    stack.machine.env.OPENAI_API_KEY = PROVIDER_KEY;
    const config = { ...JSON.parse(stack.machine.env.OPENCODE_CONFIG_CONTENT ?? ''), formatter: undefined };
    stack.machine.env.OPENCODE_CONFIG_CONTENT = JSON.stringify(config);
    furnish(stack, 'app', 'home');
    await stack.startSupervisor();
    if (uid === NOBODY) stack.machine.giveTo(uid);
    await stack.startAgent();
  });
  afterAll(() => stack.destroy());

  const { said } = testSandboxTable(() => stack, SUBJECTS.first, 'app', 'home');

  test('a file tool says what is refused, and which setting would allow it', () => {
    expect(said('writeByLink')).toMatch(/does not let this run write .*app-outside\/by-link.*sandbox\.write/);
    expect(said('keyByLink')).toMatch(/does not let this run read .*id_ed25519.*sandbox\.read/);
    expect(said('halByTool')).toContain("it is Hal's own");
  });

  test("the project's formatter has run, in the sandbox", () => {
    expect(stack.machine.repository('app').has('.context/ran-formatter')).toBe(true);
  });
});
