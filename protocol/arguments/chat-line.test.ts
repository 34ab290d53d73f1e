import { expect, test } from '@jest/globals';
import { CATALOGUE } from '../commands/index.js';
import { examplesOf, findCommand, readArguments } from './chat-line.js';

const TYPED = CATALOGUE.filter(({ usage }) => usage);

function read(line: string) {
  const { command, rest } = findCommand(line, TYPED);
  return { command, input: readArguments(command, rest) };
}

test.each<[string, string, object]>([
  ['Status', 'status', {}],
  [' env_check  build-1 --project=app', 'env check', { node: 'build-1', project: 'app' }],
  ['agent_md diff app', 'agent-md diff', { project: 'app' }],
  ['approve provision n1 java', 'approve provision', { node: 'n1', package: 'java' }],
  ['approve a1 a2 a3 —always', 'approve', { id: 'a1', more: ['a2', 'a3'], always: true }],
  ['logs app 20', 'logs', { project: 'app', tail: 20 }],
  ['restart "my app" --force=false', 'restart', { target: 'my app', force: false }],
  [
    'inject app Don\'t  use --force,\nit\'s "bad"',
    'inject',
    { target: 'app', message: 'Don\'t  use --force,\nit\'s "bad"' },
  ],
  ['inject app --force is wrong', 'inject', { target: 'app', message: '--force is wrong' }],
  ['inject app “Use it”', 'inject', { target: 'app', message: 'Use it' }],
  [
    'start app Add a --json flag --verify “npm test” --queue',
    'start',
    { project: 'app', goal: 'Add a --json flag', verify: 'npm test', queue: true },
  ],
  ['start app --verify "npm test" Fix it', 'start', { project: 'app', goal: 'Fix it', verify: 'npm test' }],
  ['start app "Explain --force"', 'start', { project: 'app', goal: 'Explain --force' }],
])('%j', (line, name, input) => {
  expect(read(line)).toEqual({ command: expect.objectContaining({ name }), input });
});

test.each([
  ['env', 'There is no command "env"'],
  ['kill app now', '"now" is one word too many'],
  ['start app Fix it --verfy true', 'Did you mean "verify"'],
  ['start app Fix it --verify npm test', '"test" is one word too many'],
  ['runs --limit', '--limit needs a value'],
  ['runs app --project lib', 'given twice'],
])('%j is refused', (line, message) => {
  expect(() => read(line)).toThrow(message);
});

test.each(TYPED.flatMap((command) => examplesOf(command).map((line) => [line, command.name])))(
  "the catalogue's example %s is understood",
  (line, name) => {
    const { command, input } = read(line ?? '');
    expect([command.name, command.args.safeParse(input).error]).toEqual([name, undefined]);
  },
);
