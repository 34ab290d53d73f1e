import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { findCautions } from './cautions.js';

const newFolder = scratchFolders();

test('a text that an attribute hides from the diff is pointed out, and a real binary is not', async () => {
  const repository = new Repository(newFolder());
  repository.commit({ '.git/info/attributes': '*.js -diff\n', 'a.js': 'code', 'b.png': 'a\0b' });

  const cautions = await findCautions({ ...repository.workspace, from: 'HEAD~', to: 'HEAD' }, null);
  expect(cautions).toEqual([expect.stringContaining('leaves out the change to a.js')]);
});
