import { expect, test } from '@jest/globals';
import { HarnessCapabilities } from '../../protocol/harnesses.js';
import { Role } from '../../protocol/roles/role.js';
import { settingsBelow } from './settings.js';

const WRITER = Role.parse({
  name: 'a',
  description: '',
  origin: 'config',
  file: '',
  model: null,
  edit: true,
  paths: null,
  shell: 'any',
  delegates: [],
  permissions: [],
  ignored: [],
  instructions: '',
});
const READER = { ...WRITER, edit: false };
const offer = (name: string, guardsTools: boolean) => ({
  name,
  version: null,
  problem: null,
  capabilities: HarnessCapabilities.parse({ guardsTools }),
});
const node = { harnesses: [offer('opencode', true), offer('claude', true), offer('plain', false)] };

test.each([
  ['claude', READER, 'claude', 'its/own'],
  ['plain', WRITER, 'plain', 'its/own'],
  ['plain', READER, 'opencode', 'the/projects'],
  ['not-on-this-node', WRITER, 'opencode', 'the/projects'],
])(
  "a child of a run on %s gets a harness that can hold it, and that one's model",
  (ofParent, role, harness, model) => {
    expect(
      settingsBelow({ harness: ofParent, model: 'its/own' }, role, { model: 'the/projects' }, node),
    ).toMatchObject({ harness, model });
  },
);
