import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { writeFiles } from '../../test/support/manifests.js';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { LocalMachine } from './local-machine.js';

const newFolder = scratchFolders();
afterEach(() => void jest.restoreAllMocks());

/** With no agent's config, in a repository of that name. */
async function machineIn(folder: string, widget: object = {}) {
  const repository = new Repository(join(newFolder(), folder), null);
  const files = writeFiles(newFolder(), { 'm.json': JSON.stringify({ projects: { widget } }) });
  jest.spyOn(process, 'cwd').mockReturnValue(repository.directory);
  return { repository, machine: await LocalMachine.open({ manifest: join(files, 'm.json') }) };
}

test.each([
  ['widgt', undefined, 'Did you mean "widget"?'],
  ['widget', 'wigdet', 'Did you mean "widget"?'],
  ['checkout', undefined, 'It has widget.'],
])('the folder %s with --project %s is refused', async (folder, project, hint) => {
  const { machine } = await machineIn(folder);
  await expect(machine.sites({ project })).rejects.toMatchObject({
    code: 'unknown_project',
    hint: expect.stringContaining(hint),
  });
});

test("the password in a remote's address is masked", async () => {
  const { machine, repository } = await machineIn('checkout', {
    git: { remote: 'https://me:hunter2@host/a' },
  });
  repository.git('remote', 'add', 'origin', 'https://me:hunter2@host/b');
  const [site] = await machine.sites({ project: 'Widget' });

  const printed = JSON.stringify(await site?.survey(null));
  expect(printed).toContain('https://me:[masked]@host/b');
  expect(printed).not.toContain('hunter2');
});
