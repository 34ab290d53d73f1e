import { expect, test } from '@jest/globals';
import { specFrom, writeFiles } from '../../test/support/manifests.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { checkVariables } from './variables.js';

const project = writeFiles(scratchFolders()(), { 'tools/jdk/release': '' });

function check(name: string, value: string) {
  const spec = specFrom({ env_vars: { [name]: value } });
  return spec ? checkVariables(spec, project)[0] : undefined;
}

test.each([
  ['ANDROID_HOME', '$HOME/nosdk', 'fail'],
  ['ANDROID_HOME', '/home/${USER}/sdk', 'fail'],
  ['JAVA_HOME', '$JDK', 'fail'],
  ['JAVA_HOME', 'nope/jdk', 'warn'],
  ['LD_LIBRARY_PATH', '/usr/lib:$HOME/lib', 'warn'],
  ['PATH', '/usr/bin:node_modules/.bin', 'warn'],
  ['PATH', '~/bin:$PATH', 'warn'],
])('%s=%s is told to be literal, and asks for no install', (name, value, status) => {
  expect(check(name, value)).toEqual({
    check: expect.objectContaining({ status, actual: expect.stringContaining('but for a leading ~') }),
  });
});

test.each([
  ['JAVA_HOME', 'tools/jdk'],
  ['JAVA_HOME', '~'],
  ['COMPILE_SDK', '34'],
  ['API_ROOT', 'https://host/api'],
  ['PROMPT', '$ '],
  ['PATH', '~/bin:/opt/bin'],
])('%s=%s passes', (name, value) => {
  expect(check(name, value)?.check.status).toBe('pass');
});
