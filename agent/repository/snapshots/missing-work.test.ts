import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { missingWork } from './missing-work.js';

const newFolder = scratchFolders();

test.each([
  ['CRLF', '\r\n', 'utf8'],
  ['Latin-1', '\n', 'latin1'],
] as const)(
  'a change among others is found in a %s file, and missed where it is absent',
  async (_, end, encoding) => {
    const repository = new Repository(newFolder());
    function commit(first: string, last: string) {
      const lines = [first, ...'abcdefgé'.split(''), last, ''];
      writeFileSync(join(repository.directory, 'list.txt'), lines.join(end), encoding);
      repository.commit({});
      return repository.git('rev-parse', 'HEAD');
    }
    const missingFrom = (head: string) => missingWork(repository.workspace, theirs, { head, files: head });

    const base = commit('first', 'last');
    const theirs = commit('first', 'theirs');
    repository.git('reset', '--hard', base);

    expect(await missingFrom(commit('ours', 'last'))).toEqual(['list.txt']);
    expect(await missingFrom(commit('ours', 'theirs'))).toEqual([]);
  },
);
