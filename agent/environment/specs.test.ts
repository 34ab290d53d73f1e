import { expect, test } from '@jest/globals';
import { specFrom } from '../../test/support/manifests.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { ProjectSpecs } from './specs.js';

const newFolder = scratchFolders();

test("loopback is direct for jobs and sessions under a project's own proxy", () => {
  const specs = new ProjectSpecs(newFolder(), { no_proxy: 'corp.test' });
  specs.put('app', specFrom({ env_vars: { https_proxy: 'http://proxy.test:3128' } }));

  const direct = { no_proxy: 'corp.test,localhost,127.0.0.1,::1' };
  expect(specs.environmentOf('app')).toMatchObject(direct);
  expect(specs.briefingOf('app', newFolder()).variables).toMatchObject(direct);
});
