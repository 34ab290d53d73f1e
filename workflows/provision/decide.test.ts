import { expect, test } from '@jest/globals';
import type { InstallView, ProvisionView } from '../../protocol/temporal/index.js';
import { decide, type Step } from './decide.js';

const IDLE: ProvisionView = { version: 1, over: false, projectsToFix: [], unasked: [], installs: [] };
const install = (state: InstallView['state'], name: string) => ({
  approvalId: `a-${name}`,
  package: name,
  state,
});
const asking = install('asking', 'java');
const approved = install('approved', 'cmake');
const sent = install('sent', 'ndk');
const running = install('running', 'go');
const ended = install('ended', 'rust');

test.each<[string, Partial<ProvisionView>, Step]>([
  ['with nothing to do, it finishes', {}, { kind: 'finish' }],
  ['a replaced workflow ends', { over: true, installs: [ended] }, { kind: 'end' }],
  [
    'an ended install is checked first',
    { projectsToFix: ['app'], installs: [approved, ended] },
    { kind: 'check', install: ended },
  ],
  [
    'files are written before anyone is asked',
    { projectsToFix: ['app', 'lib'], unasked: ['jq'] },
    { kind: 'fix', project: 'app' },
  ],
  [
    'a running install delays no question',
    { unasked: ['jq'], installs: [running] },
    { kind: 'ask', needs: ['jq'] },
  ],
  ['installs run one at a time', { installs: [approved, running] }, { kind: 'wait', why: 'Installing go.' }],
  [
    'one that was sent goes before the next',
    { installs: [approved, sent] },
    { kind: 'install', install: sent },
  ],
  [
    'an undecided package delays no other',
    { installs: [asking, approved] },
    { kind: 'install', install: approved },
  ],
  [
    'one that waits for its repository delays no other',
    { installs: [install('deferred', 'jest'), approved] },
    { kind: 'install', install: approved },
  ],
  [
    'and is not forgotten',
    { installs: [install('deferred', 'jest')] },
    { kind: 'wait', why: 'Waiting for a repository to install jest in.' },
  ],
  [
    'nothing is installed unapproved',
    { installs: [asking] },
    { kind: 'wait', why: 'Waiting for an admin to approve java (a-java).' },
  ],
])('%s', (_name, view, step) => {
  expect(decide({ ...IDLE, ...view })).toEqual(step);
});
