import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { isListedDomain } from '../../protocol/sandbox-domains.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { confineToolCall } from '../harness/plugin-runtime/file-tools.js';
import { refusalsIn } from './output-refusals.js';
import { inOrderOfDepth, judgePath, type ToolPolicy } from './rules.js';

const root = realpathSync(scratchFolders()());
const [work, keys, temp] = [join(root, 'work'), join(root, 'keys'), join(root, 'temp')];
for (const folder of [work, keys, temp, join(work, 'linked')]) mkdirSync(folder);
symlinkSync('../keys', join(work, 'to-keys'));
symlinkSync('loop', join(work, 'loop'));
symlinkSync('/etc/not-there-yet', join(work, 'dangling'));
symlinkSync('/proc/self/environ', join(work, 'to-proc'));
symlinkSync(join(keys, 'id'), join(temp, 'to-key'));
symlinkSync(join(keys, 'id'), join(work, 'linked/AGENTS.md'));

const policy: ToolPolicy = {
  rules: inOrderOfDepth([
    { path: '/tmp', access: 'write' },
    { path: root, access: 'read' },
    { path: work, access: 'write' },
    { path: keys, access: 'none' },
  ]),
  tempFolder: temp,
  replacesTmp: true,
  network: 'open',
};

test.each([
  [`${work}/new/file`, 'write', `${work}/new/file`],
  ['/etc/hosts', 'read', '/etc/hosts'],
  ['/tmp/note', 'write', `${temp}/note`],
  [`${work}-beside/file`, 'write', undefined],
  [`${work}/to-keys/id`, 'read', undefined],
  [`${work}/to-keys/../file`, 'write', undefined],
  [`${work}/dangling`, 'write', undefined],
  [`${work}/loop`, 'read', undefined],
  [`${work}/to-proc`, 'read', undefined],
  ['/tmp/to-key', 'read', undefined],
  [root, 'search', undefined],
] as const)('path %#, to %s', (path, use, hostPath) => {
  const ruling = judgePath(policy, path, use);
  expect(ruling.refusal ? undefined : ruling.hostPath).toBe(hostPath);
});

test("a patch's paths are each judged, and a read is refused beside instructions that link to a key", () => {
  const patchText = `*** Add File: /tmp/a\n+x\n*** Update File: b\n*** Move to: ${root}/c\n`;
  expect(confineToolCall(policy, work, 'apply_patch', { patchText })).toEqual({
    changes: { patchText: patchText.replace('/tmp/a', `${temp}/a`) },
    refusals: [{ subject: `write ${root}/c`, setting: 'sandbox.write' }],
  });
  expect(confineToolCall(policy, work, 'read', { filePath: 'linked/file' }).refusals).toHaveLength(1);
});

test.each([
  ["touch: cannot touch '/etc/x': Read-only file system", ['write /etc/x']],
  ['/usr/bin/bash: line 1: /etc/x: Read-only file system', ['write /etc/x']],
  ["Error: EROFS: read-only file system, mkdir '/etc/x'", ['write /etc/x']],
  [`cat: ${keys}/id: No such file or directory`, [`read ${keys}/id`]],
  ['/usr/bin/bash: line 1: own: Permission denied', []],
  ['cat: src/missing.js: No such file or directory', []],
  ['ls: /proc/77/fd: Permission denied', []],
])('output %# tells of its refusals', (line, subjects) => {
  expect(refusalsIn(`before\n${line}\nafter`, work, () => policy).map(({ subject }) => subject)).toEqual(
    subjects,
  );
});

test.each([
  ['api.GitHub.com.', true],
  ['github.com', false],
  ['notgithub.com', false],
  ['npmjs.org', true],
  ['npmjs.org.example.com', false],
])('%s is listed: %s', (name, isListed) => {
  expect(isListedDomain(['*.github.com', 'npmjs.org'], name)).toBe(isListed);
});
